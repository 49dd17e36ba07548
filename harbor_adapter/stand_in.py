"""What the three uses of Harbor share: each stands in for the process that a driver would start here."""

import threading
from collections.abc import Callable, Mapping
from functools import cached_property

from agent_eval_core.conditions import Step
from agent_eval_core.pipeline.enclosure import Enclosure
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.processes.warden import Warden


class StandIn(Warden):
    def __init__(self, interrupt: threading.Event, run: Callable[[Command], Exit]) -> None:
        super().__init__(interrupt)
        self._run = run

    def run(
        self, command: Command, should_stop: Callable[[], bool] = lambda: False, *, despite_interrupt: bool = False
    ) -> Exit:
        return Exit("interrupted") if self.interrupt.is_set() else self._run(command)


class Elsewhere(Enclosure):
    @cached_property
    def variables(self) -> Mapping[str, str]:
        """Claude Code's driver looks for transcripts there, and must not look among the user's own."""
        return {"CLAUDE_CONFIG_DIR": str(self.logs.folder / "sessions")}

    def warden_for(self, step: Step | None, env: Mapping[str, str]) -> Warden:
        if not step:
            return StandIn(self.warden.interrupt, lambda command: self.check(command, env))
        number = 1 + [each.id for each in self.sitting.condition.steps].index(step.id)
        return StandIn(self.warden.interrupt, lambda command: self.work(step, number, command, env))

    def work(self, step: Step, number: int, command: Command, env: Mapping[str, str]) -> Exit:
        raise NotImplementedError

    def check(self, command: Command, env: Mapping[str, str]) -> Exit:
        raise NotImplementedError
