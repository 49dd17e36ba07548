"""Where a sitting's agent and checks are started. Hooks always run on this machine."""

from collections.abc import Mapping

from agent_eval_core.agents.base import Logs
from agent_eval_core.conditions import Step
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.processes.warden import Warden


class Enclosure:
    """This one is no enclosure at all. A backend's own leaves each command's logs and files where this one would."""

    def __init__(self, sitting: Sitting, warden: Warden, logs: Logs) -> None:
        self.sitting, self.warden, self.logs = sitting, warden, logs

    @property
    def variables(self) -> Mapping[str, str]:
        """For the agent's driver on this machine."""
        return {}

    @property
    def agent_version(self) -> str:
        return self.sitting.condition.agent_version

    def warden_for(self, step: Step | None, env: Mapping[str, str]) -> Warden:
        """For a step's agent, or else for the checks. `env` is what the config and the hooks set."""
        return self.warden

    def close(self) -> None:
        pass
