"""Progress on stderr: a live display on a terminal, plain lines anywhere else."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from rich.text import Text

from agent_eval_core.cli.output import STYLES, console, print_problems
from agent_eval_core.errors import Problem, short_path
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.records import Row
from agent_eval_core.reports.lines import MARKS, duration
from agent_eval_core.reports.trial_view import trial_view
from agent_eval_core.store.manifest import Judging
from agent_eval_core.text import one_line, plural

_MOST_LISTED = 20
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class PlainDisplay(Caller):
    def __init__(self) -> None:
        super().__init__()
        self.signal = 0
        """The one that interrupted the run."""
        self._lock = threading.Lock()
        self._warned: set[Problem] = set()
        self._run_id = ""
        self._planned = self.done = 0

    def warn(self, warnings: Sequence[Problem]) -> None:
        """One command can make several runs of a suite, which would all warn alike."""
        print_problems(each for each in warnings if each not in self._warned)
        self._warned.update(warnings)

    def agrees_to_delete(self, paths: Sequence[Path], *, is_forced: bool) -> bool:
        listed = "".join(f"\n  {short_path(path)}" for path in paths[:_MOST_LISTED])
        more = f"\n  and {len(paths) - _MOST_LISTED} more" if len(paths) > _MOST_LISTED else ""
        print(f"--clean {'deletes' if is_forced else 'would delete'}:{listed}{more}", file=sys.stderr)
        if is_forced or not sys.stdin.isatty():
            return is_forced
        print("Delete? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def run_started(self, run: Path, planned: int, done: int) -> None:
        self._run_id, self._planned, self.done = run.name, planned, done
        for number in STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # nohup keeps its meaning
                signal.signal(number, self._stop)
        self.note(f"{plural(planned, 'trial')}{f', {done} already done' if done else ''} in {short_path(run)}")

    def trial_started(self, trial_id: str) -> None:
        self._line(trial_id, "started")

    def trial_judged(self, row: Row) -> None:
        with self._lock:
            self.done += 1
            self._line(row.case_id, f"[{self.done}/{self._planned}] {_describe(row)}")

    def trials_done(self, count: int) -> None:
        if count != self.done:
            self.done = count
            self.note(f"[{count}/{self._planned}] done")

    def note(self, text: str) -> None:
        self._line(self._run_id, text)

    def close(self) -> None:
        pass

    def _line(self, subject: str, text: str) -> None:
        with suppress(OSError):  # a closed pipe or terminal must not cost the run
            sys.stderr.write(f"eval:{subject or 'setup'} {text}\n")

    def _stop(self, number: int, _: FrameType | None) -> None:
        """A second signal ends the process at once, which `--resume` can mend too."""
        self.signal = number
        self.interrupt.set()
        signal.signal(number, signal.SIG_DFL)


class LiveDisplay(PlainDisplay):
    def __init__(self) -> None:
        from rich import progress

        super().__init__()
        self._running: dict[str, None] = {}
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", style="dim", markup=False),
            console=console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("")

    def run_started(self, run: Path, planned: int, done: int) -> None:
        super().run_started(run, planned, done)
        self._bar.update(self._task, total=planned, completed=done)
        self._bar.start()

    def trial_started(self, trial_id: str) -> None:
        with self._lock:
            self._running[trial_id] = None
            self.note(", ".join(self._running))

    def trial_judged(self, row: Row) -> None:
        with self._lock:
            self._running.pop(row.case_id, None)
            self.note(", ".join(self._running))
        self._bar.advance(self._task)
        tone = trial_view(row, Judging()).tone
        if tone != "good" or self._planned <= 100:
            line = Text.assemble((MARKS[tone], STYLES[tone]), f" {row.case_id} ", (_describe(row), "dim"))
            self._bar.console.print(line, no_wrap=True, overflow="ellipsis")

    def note(self, text: str) -> None:
        self._bar.update(self._task, description=one_line(text, max(self._bar.console.width - 48, 10)))

    def trials_done(self, count: int) -> None:
        self._bar.update(self._task, completed=count)

    def tell(self, text: str) -> None:
        self._bar.console.print(Text(one_line(text, 1000)), soft_wrap=True)

    def close(self) -> None:
        self._bar.stop()


@contextmanager
def display() -> Iterator[PlainDisplay]:
    is_live = sys.stderr.isatty() and not os.environ.get("CI") and console(stderr=True).is_interactive
    shown = LiveDisplay() if is_live else PlainDisplay()
    try:
        yield shown
    finally:
        shown.close()


def _describe(row: Row) -> str:
    took = "" if row.duration_s is None else f" in {duration(row.duration_s)}"
    failed = [name for name, verdict in row.verdicts.items() if verdict.value is False]
    errored = [name for name, verdict in row.verdicts.items() if verdict.status == "errored"]
    parts = (row.error, failed and f"failed {', '.join(failed)}", errored and f"errors from {', '.join(errored)}")
    return one_line("; ".join(part for part in (row.outcome.replace("_", " ") + took, *parts) if part))
