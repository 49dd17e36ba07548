"""What all the trials of a run share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agent_eval_core.agents.base import Logs
from agent_eval_core.budget import Budget
from agent_eval_core.judges.evidence import View
from agent_eval_core.pipeline.enclosure import Enclosure
from agent_eval_core.pipeline.hooks import Hooks
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.plan import Plan
from agent_eval_core.processes.warden import Warden
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.workspaces.disk import DiskWatch


@dataclass(frozen=True, kw_only=True)
class Stage:
    plan: Plan
    run: RunDirectory
    hooks: Hooks
    """With the caller's variables and credentials, and what `before_all` handed on."""
    budget: Budget
    disk: DiskWatch = field(default_factory=DiskWatch)
    enclosure: Callable[[Sitting, Warden, Logs], Enclosure] = Enclosure

    @property
    def view(self) -> View:
        return self.plan.suite.panel.judging.view
