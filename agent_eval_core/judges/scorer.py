"""Gives saved trials their verdicts, in the background."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from agent_eval_core.ablation import WITHOUT_SKILL
from agent_eval_core.agents.events import shortened
from agent_eval_core.analysis.aggregates import SKILL_TRIGGERED
from agent_eval_core.errors import Problems
from agent_eval_core.judges.member import Hearing, ModelJudge
from agent_eval_core.judges.panel import Panel
from agent_eval_core.judges.workers import Interrupted, Workers
from agent_eval_core.llm.models import Models
from agent_eval_core.records import Row, Verdict
from agent_eval_core.redaction import Redactor
from agent_eval_core.turns import taking_turns

if TYPE_CHECKING:
    from agent_eval_core.judges.hearings import Hearings

LONGEST_RATIONALE = 20_000
Done = Callable[[Row], None]


class Scorer:
    def __init__(self, panel: Panel, models: Models, interrupt: threading.Event, parallelism: int = 1) -> None:
        self._members = {member.info.name: member for member in panel.members}
        self._models, self._view, self._interrupt = models, panel.judging.view, interrupt
        judges = [member.python for member in panel.members if member.python]
        self._workers = Workers(judges, panel.import_paths, self._view, interrupt)
        self._threads = ThreadPoolExecutor(min(parallelism, 2 * (os.cpu_count() or 1)), "judge")
        self._hearings: Hearings | None = None
        self._heard: list[Future[None]] = []
        self._failures: list[BaseException] = []
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        if any(member.model for member in self._members.values()):
            from agent_eval_core.judges.hearings import Hearings

            self._hearings = Hearings(self._models, self._interrupt)
            self._closing.callback(self._hearings.close)
        self._closing.callback(self._workers.close)
        self._closing.callback(self._threads.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def check(self, problems: Problems) -> None:
        for name, fault in self._workers.load_faults().items():
            problems.error(f"judges[{name}]", f"cannot be called: {fault}")

    def check_ready(self, problems: Problems) -> None:
        """What only real judging needs: models, keys and installed agents."""
        for name, member in self._members.items():
            if member.model:
                with problems.collect(f"judges[{name}]"):
                    member.model.check_ready()

    def submit(self, run: Path, row: Row, redactor: Redactor, done: Done, *, again: bool = False) -> None:
        """Judges that have scored or skipped the row are not asked, unless `again`. `redactor` is the trial's own."""
        settled = {name for name, verdict in row.verdicts.items() if verdict.status != "errored" and not again}
        names = [name for name in self._members if name not in settled] if row.is_measured else []
        self._threads.submit(self._judge, run, row, names, redactor, done).add_done_callback(self._note_failure)

    def wait(self) -> None:
        """Until every submitted row is done. After an interrupt, a row is done with the verdicts that it has."""
        self._threads.shutdown()
        wait(self._heard)
        for future in self._heard:
            future.result()
        if self._failures:
            raise self._failures[0]

    def _note_failure(self, future: Future[None]) -> None:
        if not future.cancelled() and (error := future.exception()):
            self._failures.append(error)
            self._interrupt.set()

    def _judge(self, run: Path, row: Row, names: list[str], redactor: Redactor, done: Done) -> None:
        with taking_turns():
            lacks_skill = row.is_control and (row.condition or "").endswith(WITHOUT_SKILL)
            moot = [name for name in names if lacks_skill and self._members[name].info.builtin == SKILL_TRIGGERED]
            verdicts = dict.fromkeys(moot, Verdict.skipped("a control has no skill to trigger"))
            names = [name for name in names if name not in moot]
            in_python = [name for name in names if self._members[name].python and not self._interrupt.is_set()]
            with suppress(Interrupted):
                for name, verdict in self._workers.judge(run, row, in_python, redactor.secrets):
                    verdicts[name] = verdict
            # For a judge that needs a model, a scored verdict so far says only that its `if` holds.
            to_ask = {
                name: judge
                for name in names
                if (judge := self._members[name].model) and (name not in verdicts or verdicts[name].status == "scored")
            }
            row = self._with(row, {name: each for name, each in verdicts.items() if name not in to_ask}, redactor)
            if to_ask:
                self._hear(run, row, to_ask, redactor, done)
            else:
                done(row)

    def _hear(self, run: Path, row: Row, judges: dict[str, ModelJudge], redactor: Redactor, done: Done) -> None:
        hearing = Hearing(run=run, row=row, view=self._view, models=self._models, interrupt=self._interrupt)

        def finish(verdicts: dict[str, Verdict]) -> None:
            spent = hearing.meter.usage
            usage = row.judge_usage + spent if row.judge_usage else spent
            done(self._with(row, verdicts, redactor).changed(judge_usage=usage))

        assert self._hearings
        self._heard.append(future := self._hearings.submit(hearing, judges, finish))
        future.add_done_callback(self._note_failure)

    def _with(self, row: Row, verdicts: dict[str, Verdict], redactor: Redactor) -> Row:
        stored = {
            name: _storable(verdict, redactor, judge_hash=self._members[name].info.hash)
            for name, verdict in verdicts.items()
        }
        return row.changed(verdicts=row.verdicts | stored)


def _storable(verdict: Verdict, redactor: Redactor, **more: str) -> Verdict:
    texts = {name: getattr(verdict, name) for name in ("value", "rationale", "error")}
    cleaned = {
        name: shortened(redactor.text(text), LONGEST_RATIONALE) for name, text in texts.items() if isinstance(text, str)
    }
    samples = verdict.samples and [_storable(sample, redactor) for sample in verdict.samples]
    return verdict.changed(**cleaned, **more, samples=samples)
