"""What the pipeline asks of a backend. Register a subclass under the `agent_eval.backends` entry point."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from agent_eval_core.errors import Problems
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.records import TrialResult
from agent_eval_core.redaction import Redactor
from agent_eval_core.workspaces.scratch import Scratch

if TYPE_CHECKING:
    from agent_eval_core.pipeline.finish import Finished
    from agent_eval_core.pipeline.run import Session


@dataclass(frozen=True, kw_only=True)
class Job:
    stage: Stage
    trials: Sequence[Trial]
    """Those of the plan that are still to be run; at least one."""
    scratch: Scratch
    interrupt: threading.Event
    begin: Callable[[Sequence[Trial]], bool]
    """Called before a trial, or the trials of a batch, which must not be started if this is false."""
    end: Callable[[Trial, TrialResult], None]
    """Called when a trial's evidence is in the run directory."""


class Backend(ABC):
    """Runs trials and stores their evidence. Judging and the verdict are not its business."""

    has_containers: ClassVar[bool] = False
    """It takes `--env` and `--image`."""

    @abstractmethod
    def check(self, plan: Plan, problems: Problems) -> str:
        """Reports what would keep the plan from running here. Returns the agent's version, if it has one."""

    @abstractmethod
    def execute(self, job: Job) -> None:
        """Returns when every trial has ended, or soon after an interrupt. Raises HookFailed for `before_all`."""


class RemoteBackend(ABC):
    """Hands the whole run to a service, which calls this same pipeline there, and brings the run directory back."""

    @abstractmethod
    def check(self, plan: Plan, redactor: Redactor, problems: Problems) -> list[str]:
        """Reports what would keep the plan from running there. Returns lines for `--dry-run`."""

    @abstractmethod
    def carry_out(self, session: "Session") -> "Finished":
        """Raises Detached under `--detach`."""


class Detached(Exception):
    """The run goes on elsewhere."""

    def __init__(self, job_id: str, command: str) -> None:
        self.job_id, self.command = job_id, command
        """The command brings it home."""
