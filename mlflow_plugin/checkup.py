"""What `agent-eval doctor` says about MLflow. Nothing is created."""

import os
from collections.abc import Iterator

from agent_eval_core.config.schema import Mlflow
from agent_eval_core.doctor.findings import Finding, Needs, fault
from agent_eval_core.errors import short_path
from agent_eval_core.redaction import without_login
from mlflow_plugin import location
from mlflow_plugin.connection import TrackingError, connect
from mlflow_plugin.tracker import settings_of


def checkup(needs: Needs) -> Iterator[Finding]:
    is_tracked = bool(needs.file and needs.file.tracking)
    if is_tracked or os.environ.get("MLFLOW_TRACKING_URI"):
        yield check_store(settings_for(needs), is_needed=is_tracked)


def settings_for(needs: Needs) -> Mlflow:
    """Without an experiment to ask for, the server would not be called."""
    return settings_of(needs.file) if needs.file else Mlflow(experiment="Default")


def check_store(settings: Mlflow, *, is_needed: bool) -> Finding:
    uri = location.tracking_uri(settings)
    if uri == location.embedded_uri():
        return Finding("MLflow", "ok", f"needs no server: runs go to {short_path(location.embedded_folder())}")
    mend = f"start the server, or correct {'mlflow.tracking_uri' if settings.tracking_uri else 'MLFLOW_TRACKING_URI'}"
    try:
        shown = without_login(uri)
        if not location.is_server(uri):
            return Finding("MLflow", "absent", f"{shown} was not tried: opening it would set it up")
        with connect(settings, creates=False):
            return Finding("MLflow", "ok", f"{shown} answers")
    except ValueError:
        return fault("MLflow", "its address is not a URL", mend, is_needed=is_needed)
    except TrackingError as error:
        return fault("MLflow", str(error), mend, is_needed=is_needed)
