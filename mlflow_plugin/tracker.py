"""Tracks the runs of configs that have an `mlflow` block. MLflow itself is imported only when it is used."""

import shlex
from contextlib import suppress
from pathlib import Path

from agent_eval_core.analysis.results import Results
from agent_eval_core.config.load import ConfigFile, load_config
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.redaction import without_password
from agent_eval_core.store.location import slug
from agent_eval_core.tracking import Tracked, Tracker
from mlflow_plugin import location
from mlflow_plugin.connection import TrackingError, connect


def settings_of(source: Results | ConfigFile) -> Mlflow:
    """A config with no `mlflow` block can still be used with it by hand."""
    if isinstance(source, ConfigFile):
        return source.tracking or Mlflow(experiment=source.config.name or source.eval_name)
    manifest = source.manifest
    if not manifest.mlflow:
        return Mlflow(experiment=manifest.config.get("name") or manifest.eval_name)
    if manifest.mlflow.tracking_uri:
        with suppress(UsageError):  # a run stores no password, but its config may have one
            today = load_config(Path(manifest.config_chain[-1]), Problems()).tracking
            if today and without_password(today.tracking_uri or "") == manifest.mlflow.tracking_uri:
                return manifest.mlflow.model_copy(update={"tracking_uri": today.tracking_uri})
    return manifest.mlflow


class MlflowTracker(Tracker):
    def wants(self, results: Results) -> bool:
        return results.manifest.mlflow is not None

    def send(self, results: Results, settings: Mlflow | None = None) -> Tracked:
        try:
            with connect(settings or settings_of(results)) as connection:
                from mlflow_plugin.sync import RunSync, links

                return Tracked(links=links(connection, results, *RunSync(connection, results).send()))
        except TrackingError as error:
            command = f"agent-eval mlflow sync {shlex.quote(short_path(results.path))}"
            return Tracked(error=f"{error}\nThe run is whole on disk. To send it: {command}")

    def fetch(self, reference: str, file: ConfigFile) -> Path:
        try:
            with connect(settings_of(file), creates=False) as connection:
                from mlflow_plugin import archive

                run = archive.resolve(connection, reference, file.eval_name)
                copy = location.embedded_folder() / "fetched" / slug(run.data.tags[archive.ARCHIVE_TAG]).strip(".")
                if not copy.exists():
                    archive.download(connection, run, copy)
                return copy
        except TrackingError as error:
            raise UsageError(str(error)) from None
