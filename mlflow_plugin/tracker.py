"""Tracks the runs of configs that have an `mlflow` block. MLflow itself is imported only when it is used."""

import shlex
from pathlib import Path

from agent_eval_core.analysis.results import Results
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.store.location import slug
from agent_eval_core.tracking import Tracked, Tracker
from mlflow_plugin import location
from mlflow_plugin.connection import TrackingError, connect


def settings_of(source: Results | ConfigFile) -> Mlflow:
    """A config with no `mlflow` block can still be used with it by hand."""
    if isinstance(source, Results):
        return source.manifest.mlflow or Mlflow(
            experiment=source.manifest.config.get("name") or source.manifest.eval_name
        )
    return source.tracking or Mlflow(experiment=source.config.name or source.eval_name)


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
