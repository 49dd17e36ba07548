"""The harness's side of a question: takes what the guard leaves in its folder, and leaves the answers there."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_eval_core.agents.events import Event
from agent_eval_core.agents.json_lines import Json, as_objects
from agent_eval_core.clock import now
from agent_eval_core.interception.answers import Answer
from agent_eval_core.interception.guard_main import ANSWERED, ASKED, hand_over

_POLL_SECONDS = 0.05


class Desk:
    """Open inside a `with` block. Closing does not wait for a model whose answer nobody needs any more."""

    def __init__(self, folder: Path, answer: Callable[[Sequence[Json]], list[Answer]]) -> None:
        self._folder, self._answer = folder, answer
        self._closed = threading.Event()
        self.events: list[Event] = []
        """One for each answer."""

    def __enter__(self) -> Self:
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def _serve(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            # A question that gets no answer is denied when the guard's time is up.
            with suppress(OSError, ValueError):
                for path in list(self._folder.glob(f"*{ASKED}")):
                    self._attend_to(path)

    def _attend_to(self, path: Path) -> None:
        content = path.read_bytes()
        path.unlink()
        answers = self._answer(as_objects(json.loads(content)))
        if not self._closed.is_set():
            self.events += [
                {"type": "system", "subtype": "answer", **it._asdict(), "timestamp": now()} for it in answers
            ]
            hand_over(str(path.with_suffix(ANSWERED)), {it.question: it.answer for it in answers})
