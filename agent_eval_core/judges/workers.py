"""Reused processes that run Python judges under a time limit."""

import os
import queue
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_eval_core.judges.evidence import View
from agent_eval_core.judges.python_judge import PythonJudge
from agent_eval_core.processes.helper import Helper
from agent_eval_core.records import PlannedTrial, Verdict
from agent_eval_core.turns import out_of_turn

_LOAD_SECONDS = 120
_POLL_SECONDS = 0.1


class Interrupted(Exception):
    """The run is ending, so the work was dropped."""


class _WorkerLost(Exception):
    pass


class Workers:
    """Safe to call from several threads: each caller gets a process to itself."""

    def __init__(
        self,
        judges: Sequence[PythonJudge],
        import_paths: Sequence[Path],
        view: View,
        interrupt: threading.Event,
    ) -> None:
        self._judges = {judge.name: judge for judge in judges}
        self._setup = (self._judges, list(map(str, import_paths)), view)
        self._folder, self._interrupt = import_paths[0], interrupt
        self._idle: queue.LifoQueue[Helper] = queue.LifoQueue()

    def load_faults(self) -> dict[str, str]:
        """Imports the judges' modules. Returns why, for each judge that cannot be called."""
        if not self._judges:
            return {}
        imported = [name for name, judge in self._judges.items() if judge.function]
        try:
            worker, faults = self._start()
        except _WorkerLost as error:
            return dict.fromkeys(imported, f"importing the judges' modules {error}")
        self._idle.put(worker)
        return faults

    def judge(
        self, run: Path, trial: PlannedTrial, names: Sequence[str], secrets: Mapping[str, str]
    ) -> Iterator[tuple[str, Verdict]]:
        pending = list(names)
        while pending:
            try:
                worker = self._take()
                with suppress(BrokenPipeError):
                    worker.send((str(run), trial.case_id, trial.task_id, pending, secrets))
                while pending:
                    answer = self._receive(worker, self._judges[pending[0]].timeout)
                    yield pending.pop(0), Verdict(**answer)
                self._idle.put(worker)
            except _WorkerLost as error:
                yield pending.pop(0), Verdict.errored(f"the judge {error}")

    def close(self) -> None:
        while not self._idle.empty():
            _kill(self._idle.get())

    def _take(self) -> Helper:
        """Quick judges free their worker sooner than a new one could start."""
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        with suppress(queue.Empty):
            return out_of_turn(lambda: self._idle.get(timeout=_POLL_SECONDS))
        return self._start()[0]

    def _start(self) -> tuple[Helper, dict[str, str]]:
        worker = Helper("agent_eval_core.judges.worker_main", cwd=self._folder)
        worker.send(self._setup)
        return worker, self._receive(worker, _LOAD_SECONDS)

    def _receive(self, worker: Helper, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        try:
            while not worker.has_message(_POLL_SECONDS):
                if self._interrupt.is_set():
                    _kill(worker)
                    raise Interrupted
                if time.monotonic() > deadline:
                    _kill(worker)
                    raise _WorkerLost(f"ran past its time limit of {timeout:g} s")
            return worker.receive()
        except EOFError:
            code = _kill(worker)
            ending = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            raise _WorkerLost(f"ended the interpreter ({ending})") from None


def _kill(worker: Helper) -> int:
    """Also ends whatever a judge started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.process.pid, signal.SIGKILL)
    worker.close()
    return worker.process.returncode
