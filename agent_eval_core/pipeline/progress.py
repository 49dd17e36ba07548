"""How the pipeline talks to whoever started it."""

import threading
from collections.abc import Sequence
from pathlib import Path

from agent_eval_core.errors import Problem
from agent_eval_core.records import Row


class Caller:
    """One that shows nothing and agrees to nothing. Its methods are called from several threads."""

    def __init__(self) -> None:
        self.interrupt = threading.Event()
        """Set it to end the run early. What has finished is saved."""

    def warn(self, warnings: Sequence[Problem]) -> None:
        pass

    def agrees_to_delete(self, paths: Sequence[Path], *, is_forced: bool) -> bool:
        return is_forced

    def run_started(self, run: Path, planned: int, done: int) -> None:
        pass

    def trial_started(self, trial_id: str) -> None:
        pass

    def trial_judged(self, row: Row) -> None:
        pass

    def trials_done(self, count: int) -> None:
        """From a remote backend, which has no rows to show yet."""

    def note(self, text: str) -> None:
        """What is going on now."""

    def tell(self, text: str) -> None:
        """Something that should stay on the screen."""
        self.note(text)
