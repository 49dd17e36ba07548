"""Tells EvalHub how a benchmark stands. It never notices by itself that one has ended."""

import os
import sys
from contextlib import suppress
from typing import Any

from evalhub_adapter.api import Hub, HubError
from evalhub_adapter.spec import JobSpec

_LAST_WORD_RETRIES = 5


class Events:
    def __init__(self, spec: JobSpec) -> None:
        self._spec = spec
        # The sidecar names no user, and without an authenticating proxy EvalHub would refuse the event.
        self._headers = {"X-User": "agent-eval-job"}
        if tenant := os.environ.get("MLFLOW_WORKSPACE"):
            self._headers["X-Tenant"] = tenant

    def phase(self, name: str) -> None:
        """Only for show, so it is not worth a wait."""
        with suppress(HubError):
            self._send(retries=0, status="running", phase=name)

    def end(self, **fields: Any) -> bool:
        """The one terminal event. False if it could not be delivered."""
        try:
            self._send(retries=_LAST_WORD_RETRIES, **fields)
        except HubError as error:
            print(f"error: the job's end could not be reported: {error}", file=sys.stderr)
            return False
        return True

    def _send(self, *, retries: int, **fields: Any) -> None:
        spec = self._spec
        event = {"provider_id": spec.provider_id, "id": spec.benchmark_id, "benchmark_index": spec.benchmark_index}
        Hub(spec.callback_url, self._headers, retries=retries).report(spec.id, event | fields)
