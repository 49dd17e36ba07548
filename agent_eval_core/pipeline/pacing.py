"""Holds a trial back while those under way could use up the cost limit, or each lane would overshoot it."""

import threading
from collections.abc import Sequence

from agent_eval_core.budget import Budget
from agent_eval_core.plan import Trial
from agent_eval_core.records import Outcome, TrialResult
from agent_eval_core.turns import out_of_turn

_SECONDS_BETWEEN_LOOKS = 0.1


class Pacer:
    """A trial is expected to cost as much as the dearest so far, or until one has ended, all that it is allowed."""

    def __init__(self, budget: Budget, interrupt: threading.Event) -> None:
        self._budget, self._interrupt = budget, interrupt
        self._allowed_usd: dict[str, float] = {}
        """For each trial under way."""
        self._dearest_usd: float | None = None
        self._changed = threading.Condition()

    def admit(self, trials: Sequence[Trial]) -> None:
        """Returns when they may start, or when the limit or an interrupt means that they never will."""
        if self._budget.limit_usd is not None:
            out_of_turn(lambda: self._wait_for_room(trials))

    def release(self, trial: Trial, result: TrialResult) -> None:
        with self._changed:
            self._allowed_usd.pop(trial.id, None)
            if result.cost_usd or result.outcome is Outcome.COMPLETED:
                self._dearest_usd = max(self._dearest_usd or 0, result.cost_usd or 0)
            self._changed.notify_all()

    def _wait_for_room(self, trials: Sequence[Trial]) -> None:
        with self._changed:
            while not (self._has_room() or self._budget.refusal or self._interrupt.is_set()):
                self._changed.wait(_SECONDS_BETWEEN_LOOKS)
            allowed = sum(step.agent.setup.max_budget_usd for step in trials[0].condition.steps)
            self._allowed_usd |= {trial.id: allowed / len(trials) for trial in trials}

    def _has_room(self) -> bool:
        dearest, under_way = self._dearest_usd, self._allowed_usd
        expected = sum(under_way.values()) if dearest is None else dearest * len(under_way)
        return expected < (self._budget.left_usd or 0)
