"""Follows a job to its end. EvalHub never notices a dead pod, so the client has to."""

import math
import os
import time

from agent_eval_core.pipeline.progress import Caller
from evalhub_adapter.api import Hub, HubError, Job
from evalhub_adapter.depot import Depot, ShardState

SILENT_SECONDS = 90.0
_OUTAGE_SECONDS = 120
_SAVING_SECONDS = 30
_BEAT_MISSED_SECONDS = 5
_LONGEST_PAUSE = 3.0


class Watch:
    def __init__(self, hub: Hub, depot: Depot, job: Job, caller: Caller) -> None:
        self._hub, self._depot, self._caller = hub, depot, caller
        self.job = job
        self.shards: dict[int, ShardState] = {}
        self._heard: dict[int, float] = {}
        """When each shard last gave a sign of life."""
        self._silent_seconds = float(os.environ.get("EVALHUB_SILENT_SECONDS") or SILENT_SECONDS)
        self._lost: dict[int, str] = {}

    def until_the_end(self, deadline_seconds: float = math.inf) -> None:
        """An interrupt or the deadline cancels the job."""
        started = answered = time.monotonic()
        while not self.job.has_ended:
            if self._caller.interrupt.wait(min(0.1 + (time.monotonic() - started) / 30, _LONGEST_PAUSE)):
                return self._cancel("the job was cancelled")
            try:
                self._look()
                self._give_up_on_the_silent()
                answered = time.monotonic()
            except Exception:  # either service may be restarting, and the job goes on meanwhile
                if time.monotonic() > answered + _OUTAGE_SECONDS:
                    raise
            if time.monotonic() > started + deadline_seconds and not self.job.has_ended:
                return self._cancel(f"the job passed its deadline of {deadline_seconds:g} s")
        return self._look()

    def faults(self) -> dict[int, str]:
        """Why each shard that did not complete did not."""
        faults = {}
        for shard in range(len(self.job.benchmarks)):
            status = self.job.shard_status(shard)
            if status.get("status") != "completed":
                said = (status.get("error_message") or self.job.status.get("message") or {}).get("message")
                faults[shard] = self._lost.get(shard) or said or f"the job is {self.job.state}"
        return faults

    def _look(self) -> None:
        state, self.job = self.job.state, self._hub.job(self.job.id)
        before, self.shards = self.shards, self._depot.shards(self.job.id)
        self._heard |= {shard: time.monotonic() for shard, now in self.shards.items() if now != before.get(shard)}
        self._caller.trials_done(sum(shard.done for shard in self.shards.values()))
        if state != self.job.state:
            self._caller.note(f"the job is {self.job.state.replace('_', ' ')}")

    def _give_up_on_the_silent(self) -> None:
        """Failing the shard, and not cancelling the job, lets the others finish."""
        for shard, heard in self._heard.items():
            is_running = self.job.shard_status(shard).get("status") not in ("completed", "failed")
            if is_running and time.monotonic() > heard + self._silent_seconds:
                reason = f"its pod gave no sign of life for {self._silent_seconds:g} s; it was probably killed"
                self._hub.fail(self.job, shard, reason, "pod_lost")

    def _cancel(self, reason: str) -> None:
        """On Kubernetes the pods then have a short while to save what they finished."""
        self._caller.note(f"{reason}; waiting for what its pods have finished")
        self._lost = dict.fromkeys(range(len(self.job.benchmarks)), reason)
        try:
            self._hub.cancel(self.job.id)
        except HubError as error:
            raise HubError(f"{error}; the job may still be running: agent-eval evalhub cancel {self.job.id}") from None
        self.wait_for_last_words()

    def wait_for_last_words(self) -> None:
        started = time.monotonic()
        self._look()
        while time.monotonic() < started + _SAVING_SECONDS and any(
            not state.parcel and time.monotonic() < self._heard[shard] + _BEAT_MISSED_SECONDS
            for shard, state in self.shards.items()
        ):
            time.sleep(0.25)
            self._look()
