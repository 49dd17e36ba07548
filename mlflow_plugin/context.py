"""Tags the MLflow runs that an agent under test opens. Every `import mlflow` loads this, so it imports little."""

import os

from mlflow.tracking.context.abstract_context import RunContextProvider

_TAGS = {
    "AGENT_EVAL_NAME": "agent_eval.during_eval",
    "AGENT_EVAL_RUN_ID": "agent_eval.during_run",
    "AGENT_EVAL_CASE": "agent_eval.during_case",
}


class TrialContext(RunContextProvider):
    def in_context(self) -> bool:
        return "AGENT_EVAL_RUN_ID" in os.environ

    def tags(self) -> dict[str, str]:
        return {tag: os.environ[name] for name, tag in _TAGS.items() if name in os.environ}
