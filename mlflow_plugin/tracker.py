"""Tracks the runs of configs that have an `mlflow` block."""

from agent_eval_core.analysis.results import Results
from agent_eval_core.errors import short_path
from agent_eval_core.tracking import Tracked, Tracker


class MlflowTracker(Tracker):
    def wants(self, results: Results) -> bool:
        return results.manifest.mlflow is not None

    def send(self, results: Results) -> Tracked:
        import shlex

        from mlflow_plugin.connection import Connection, TrackingError
        from mlflow_plugin.runs import sync_run

        try:
            with Connection.for_run(results) as connection:
                return Tracked(links={"MLflow": sync_run(connection, results)})
        except TrackingError as error:
            command = f"agent-eval mlflow sync {shlex.quote(short_path(results.path))}"
            return Tracked(error=f"{error}\nThe run is whole on disk. To send it again: {command}")
