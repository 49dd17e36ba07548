"""Which tracking store is meant, and how a person gets there."""

import os
from pathlib import Path

from agent_eval_core.config.schema import Mlflow
from agent_eval_core.redaction import without_login
from agent_eval_core.store.location import runs_base


def embedded_folder() -> Path:
    return runs_base() / ".mlflow"


def embedded_uri() -> str:
    return f"sqlite:///{embedded_folder()}/mlflow.db"


def tracking_uri(settings: Mlflow) -> str:
    return settings.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or embedded_uri()


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def run_page(experiment_id: str, run_id: str, compared_with: str | None = None) -> str:
    page = f"experiments/{experiment_id}/evaluation-runs/{run_id}"
    return f"{page}/details?compare=true&compareRuns={compared_with}&compareFrom=runs" if compared_with else page


def link(uri: str, page: str) -> str:
    """A URL, or for a store with no server the command that opens the page."""
    if workspace := os.environ.get("MLFLOW_WORKSPACE"):
        page += f"{'&' if '?' in page else '?'}workspace={workspace}"
    return f"{without_login(uri).rstrip('/')}/#/{page}" if is_server(uri) else f"agent-eval ui '{page}'"
