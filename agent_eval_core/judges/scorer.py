"""Gives saved trials their verdicts, in the background."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_eval_core.agents.events import shortened
from agent_eval_core.errors import Problems
from agent_eval_core.judges.panel import Panel
from agent_eval_core.judges.workers import Interrupted, Workers
from agent_eval_core.records import Row, Verdict
from agent_eval_core.redaction import Redactor
from agent_eval_core.turns import taking_turns

LONGEST_RATIONALE = 20_000


class Scorer:
    def __init__(self, panel: Panel, redactor: Redactor, interrupt: threading.Event, parallelism: int = 1) -> None:
        self._members = {member.info.name: member for member in panel.members}
        self._redactor, self._interrupt = redactor.fresh(), interrupt
        judges = [member.python for member in panel.members]
        self._workers = Workers(judges, panel.import_paths, panel.judging.view, redactor.secrets, interrupt)
        self._threads = ThreadPoolExecutor(min(parallelism, 2 * (os.cpu_count() or 1)), "judge")
        self._failures: list[BaseException] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._workers.close()

    def check(self, problems: Problems) -> None:
        for name, fault in self._workers.load_faults().items():
            problems.error(f"judges[{name}]", f"cannot be called: {fault}")

    def submit(self, run: Path, row: Row, done: Callable[[Row], None], *, again: bool = False) -> None:
        """Judges that have scored or skipped the row are not asked, unless `again`."""
        settled = {name for name, verdict in row.verdicts.items() if verdict.status != "errored" and not again}
        names = [name for name in self._members if name not in settled] if row.is_measured else []
        self._threads.submit(self._judge, run, row, names, done).add_done_callback(self._note_failure)

    def wait(self) -> None:
        """Until every submitted row is done. After an interrupt, a row is done with the verdicts that it has."""
        self._threads.shutdown()
        if self._failures:
            raise self._failures[0]

    def _note_failure(self, future: Future[None]) -> None:
        if not future.cancelled() and (error := future.exception()):
            self._failures.append(error)
            self._interrupt.set()

    def _judge(self, run: Path, row: Row, names: list[str], done: Callable[[Row], None]) -> None:
        verdicts = dict(row.verdicts)
        with taking_turns():
            with suppress(Interrupted):
                for name, verdict in self._workers.judge(run, row, [] if self._interrupt.is_set() else names):
                    verdicts[name] = self._storable(name, verdict)
            done(row.changed(verdicts=verdicts))

    def _storable(self, name: str, verdict: Verdict) -> Verdict:
        texts = {
            field: text for field in ("value", "rationale", "error") if isinstance(text := getattr(verdict, field), str)
        }
        cleaned = {field: shortened(self._redactor.text(text), LONGEST_RATIONALE) for field, text in texts.items()}
        return verdict.changed(**cleaned, judge_hash=self._members[name].info.hash)
