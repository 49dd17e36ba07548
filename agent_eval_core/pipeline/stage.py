"""What all the trials of a run share."""

from dataclasses import dataclass

from agent_eval_core.budget import Budget
from agent_eval_core.judges.evidence import View
from agent_eval_core.pipeline.hooks import Hooks
from agent_eval_core.plan import Plan
from agent_eval_core.store.run_directory import RunDirectory


@dataclass(frozen=True, kw_only=True)
class Stage:
    plan: Plan
    run: RunDirectory
    hooks: Hooks
    """With the caller's variables and credentials, and what `before_all` handed on."""
    budget: Budget

    @property
    def view(self) -> View:
        return self.plan.suite.panel.judging.view
