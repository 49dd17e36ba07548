"""Reaches the tracking store, and turns its failures into one clear message."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from agent_eval_core.config.schema import Mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow's own defaults would keep trying a dead server for four minutes.
_CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_DISABLE_TELEMETRY": "true",
}
_EMBEDDED_FOLDER = ".mlflow"


class TrackingError(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Connection:
    client: "MlflowClient"
    uri: str
    experiment_id: str

    def link_to(self, run_id: str) -> str:
        if self.uri.startswith(("http://", "https://")):
            return f"{without_login(self.uri).rstrip('/')}/#/experiments/{self.experiment_id}/runs/{run_id}"
        return f"mlflow ui --backend-store-uri {without_login(self.uri)}"


@contextmanager
def connect(settings: Mlflow, runs: Path) -> Iterator[Connection]:
    """With no URI in the config or the environment, the store is a SQLite file in the `runs` folder."""
    for name, value in _CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    given = settings.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
    embedded = runs / _EMBEDDED_FOLDER
    uri = given or f"sqlite:///{embedded}/mlflow.db"
    try:
        client = MlflowClient(uri)
        artifacts = None if given else (embedded / "artifacts").as_uri()
        yield Connection(
            client=client, uri=uri, experiment_id=_experiment(client, settings.experiment or "", artifacts)
        )
    except Exception as error:
        reason = " ".join(str(error).replace(uri, without_login(uri)).split())[:300]
        raise TrackingError(f"MLflow at {without_login(uri)} did not take the run: {reason}") from error


def _experiment(client: "MlflowClient", name: str, artifacts: str | None) -> str:
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, artifacts)
    if experiment.lifecycle_stage != "active":
        raise ValueError(f"the experiment {name!r} is deleted; restore it, or name another in mlflow.experiment")
    return str(experiment.experiment_id)


def without_login(uri: str) -> str:
    host = urlsplit(uri).netloc
    return uri.replace(host, host.rpartition("@")[2], 1)
