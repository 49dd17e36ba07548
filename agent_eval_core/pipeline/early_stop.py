"""`--stop-early`: tells when the trials so far have already failed the run."""

import threading
import time
from dataclasses import replace

from agent_eval_core.analysis.results import Results
from agent_eval_core.config.judges import AGENT_COMPLETED, Threshold
from agent_eval_core.records import Row
from agent_eval_core.store.run_directory import NEVER_STARTED, RunDirectory
from agent_eval_core.turns import out_of_turn

_POLL_SECONDS = 0.1
_FREE_SECONDS = 0.02
_SHARE_OF_TIME = 0.05


class EarlyStop:
    def __init__(self, run: RunDirectory, interrupt: threading.Event) -> None:
        self._run, self._interrupt = run, interrupt
        self._rows = {trial.case_id: Row.of(trial, NEVER_STARTED) for trial in run.manifest.case_matrix}
        # With no tolerance, the gate counts every trial that is still to come at its best.
        judging = run.manifest.judging
        strict = judging.thresholds.get(AGENT_COMPLETED, Threshold()).model_copy(update={"max_error_rate": 0})
        self._manifest = run.manifest.changed(
            judging=judging.changed(thresholds=judging.thresholds | {AGENT_COMPLETED: strict})
        )
        self._being_judged: set[str] = set()
        self._changed = threading.Condition()
        self._next_look = 0.0
        self._reason: str | None = None

    def expect(self, trial_id: str) -> None:
        with self._changed:
            self._being_judged.add(trial_id)

    def add(self, row: Row) -> None:
        with self._changed:
            self._rows[row.case_id] = row
            self._being_judged.discard(row.case_id)
            self._changed.notify_all()

    def reason(self) -> str | None:
        """It waits for the verdicts on the trials that have ended, since they may save the cost of the next."""
        return out_of_turn(self._decide)

    def _decide(self) -> str | None:
        with self._changed:
            awaited = set(self._being_judged)
            while awaited & self._being_judged and not (self._reason or self._interrupt.is_set()):
                self._changed.wait(_POLL_SECONDS)
            if not self._reason and (started := time.monotonic()) >= self._next_look:
                results = replace(Results.of(self._run, list(self._rows.values())), manifest=self._manifest)
                breached = (check.judge for check in results.gate.checks if check.status == "breached")
                self._reason = next((f"--stop-early, with {name} certain to be breached" for name in breached), None)
                # A look goes through every row, so a large run of quick trials looks less often.
                self._next_look = started + max(time.monotonic() - started - _FREE_SECONDS, 0) / _SHARE_OF_TIME
            return self._reason
