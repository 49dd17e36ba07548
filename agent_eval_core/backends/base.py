"""What the pipeline asks of a backend. Register a subclass under the `agent_eval.backends` entry point."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent_eval_core.errors import Problems
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.records import TrialResult
from agent_eval_core.workspaces.scratch import Scratch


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

    @abstractmethod
    def check(self, plan: Plan, problems: Problems) -> str:
        """Reports what would keep the plan from running here. Returns the agent's version, if it has one."""

    @abstractmethod
    def execute(self, job: Job) -> None:
        """Returns when every trial has ended, or soon after an interrupt. Raises HookFailed for `before_all`."""
