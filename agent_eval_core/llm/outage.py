"""Notices that a service is down, so that the calls in the queue fail at once and do not each sit through retries."""

import time
from collections.abc import Callable

_FEWEST_FAILURES = 3
_SECONDS_TO_BE_SURE = 3
_SECONDS_TO_BE_SURE_OF_ONE = 300
"""A lone call to a stalled service would otherwise wait out its timeout once for each retry."""
_SECONDS_BEFORE_TRYING_AGAIN = 15


class Outage:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._reason, self._failures = clock, "", 0
        self._since = self._last_failure = self._last_answer = 0.0

    def answered(self) -> None:
        self._failures, self._last_answer = 0, self._clock()

    def failed(self, reason: str, sent_at: float) -> None:
        if not self._is_recent:
            self._failures, self._since = 0, max(sent_at, self._last_answer)
        self._failures, self._last_failure, self._reason = self._failures + 1, self._clock(), reason

    @property
    def reason(self) -> str | None:
        needed = _SECONDS_TO_BE_SURE if self._failures >= _FEWEST_FAILURES else _SECONDS_TO_BE_SURE_OF_ONE
        is_sure = self._last_failure - self._since >= needed
        return self._reason if is_sure and self._is_recent else None

    @property
    def _is_recent(self) -> bool:
        return bool(self._failures) and self._clock() - self._last_failure < _SECONDS_BEFORE_TRYING_AGAIN
