"""Reaches the tracking store through MLflow's own client, and turns its failures into one clear message."""

import fcntl
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import UsageError
from agent_eval_core.redaction import without_login
from agent_eval_core.store.run_directory import make_runs_folder
from agent_eval_core.text import one_line
from mlflow_plugin import location

if TYPE_CHECKING:
    from mlflow import MlflowClient

    from mlflow_plugin.internals import Internals

# MLflow's own defaults would keep trying a dead server for four minutes.
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_FIRST_CONTACT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "3"}
_CAUSES = {
    r"error code 40[13]|UNAUTHENTICATED|PERMISSION_DENIED": (
        "refused the login; check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
    ),
    r"CERTIFICATE_VERIFY_FAILED": "has a certificate that is not trusted; set MLFLOW_TRACKING_SERVER_CERT_PATH",
    r"Connection refused|NameResolutionError|NewConnectionError|RemoteDisconnected": "cannot be reached",
    r"timed out|[Tt]imeout": "does not answer",
}


class TrackingError(Exception):
    pass


class Refusal(Exception):
    """Raised inside a connection, with the rest of a sentence that starts "MLflow at <address>"."""


@dataclass(frozen=True, kw_only=True)
class Connection:
    client: "MlflowClient"
    internals: "Internals"
    uri: str
    experiment_id: str

    def link(self, run_id: str, compared_with: str | None = None) -> str:
        return location.link(self.uri, location.run_page(self.experiment_id, run_id, compared_with))


@contextmanager
def connect(settings: Mlflow, *, creates: bool = True, only_talks: bool = True) -> Iterator[Connection]:
    """If it `creates` nothing, the experiment's id may be empty.

    If the block `only_talks` to MLflow, any error in it becomes a TrackingError; otherwise only MLflow's own do.
    """
    uri = location.tracking_uri(settings)
    is_embedded = uri == location.embedded_uri()
    first_contact = {name: value for name, value in _FIRST_CONTACT.items() if name not in os.environ}
    with ExitStack() as stack:
        stack.enter_context(_variables({name: value for name, value in _DEFAULTS.items() if name not in os.environ}))
        from mlflow import MlflowClient

        from mlflow_plugin.internals import Internals

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        try:
            if is_embedded:
                make_runs_folder(location.embedded_folder())
                fcntl.flock(stack.enter_context(open(location.embedded_folder() / "lock", "w")), fcntl.LOCK_EX)
            artifacts = (location.embedded_folder() / "artifacts").as_uri() if is_embedded else None
            with _variables(first_contact):
                client = MlflowClient(uri)
                experiment_id = _experiment(client, settings.experiment or "", artifacts, creates=creates)
            yield Connection(client=client, internals=Internals(client), uri=uri, experiment_id=experiment_id)
        except Exception as error:
            is_mlflows = type(error).__module__.startswith(("mlflow.", "requests.")) or isinstance(error, Refusal)
            if isinstance(error, UsageError) or not (only_talks or is_mlflows):
                raise
            raise TrackingError(f"MLflow at {without_login(uri)} {_cause(error, uri)}") from error


def all_pages(search: Callable[..., Any], **query: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(**query, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _experiment(client: "MlflowClient", name: str, artifacts: str | None, *, creates: bool) -> str:
    from mlflow.exceptions import MlflowException

    experiment = client.get_experiment_by_name(name) if name else None
    if experiment is None and creates:
        try:
            return client.create_experiment(name, artifacts)
        except MlflowException as error:  # another run may have created it just now
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            return _experiment(client, name, artifacts, creates=False)
    if experiment and experiment.lifecycle_stage != "active":
        raise Refusal(f"has the experiment {name!r} as deleted; restore it, or name another in mlflow.experiment")
    return str(experiment.experiment_id) if experiment else ""


def _cause(error: Exception, uri: str) -> str:
    if isinstance(error, Refusal):
        return str(error)
    said = str(error).replace(urlsplit(uri).password or "\0", "***")
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, said)), f"failed: {one_line(said, 400)}")


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    """MLflow's client takes these from the environment alone, and an agent started later must not inherit them."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
