"""Tracks the runs of configs that have an `mlflow` block."""

import shlex

from agent_eval_core.analysis.results import Results
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import short_path
from agent_eval_core.store.location import runs_base
from agent_eval_core.tracking import Tracked, Tracker
from mlflow_plugin.connection import TrackingError, connect
from mlflow_plugin.runs import sync_run


class MlflowTracker(Tracker):
    def wants(self, results: Results) -> bool:
        return results.manifest.mlflow is not None

    def send(self, results: Results) -> Tracked:
        try:
            with connect(
                results.manifest.mlflow or Mlflow(experiment=results.manifest.eval_name), runs_base()
            ) as store:
                return Tracked(links={"MLflow": sync_run(store, results)})
        except TrackingError as error:
            command = f"agent-eval mlflow sync {shlex.quote(short_path(results.path))}"
            return Tracked(error=f"{error}\nThe run is whole on disk. To send it again: {command}")
