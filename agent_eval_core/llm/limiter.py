"""Limits the calls in flight to one service, and lowers the limit when the service answers 429."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import httpx2

from agent_eval_core.llm.outage import Outage

MOST_AT_ONCE = 48
NOT_SENT = "agent-eval-not-sent"
"""The header of the stand-in response to a call that was held back. Its text gives the reason."""
_ROUNDS_BEFORE_RAISING = 3
_TOO_BUSY = (429, 529)
_DOWN = (502, 503, 504)


class Limiter:
    def __init__(self, most: int = MOST_AT_ONCE) -> None:
        self.limit = self._most = most
        self._in_flight = self._successes = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(None)
            raise

    def leave(self, status: int | None) -> None:
        self._in_flight -= 1
        if status in _TOO_BUSY:
            # Refusals come back at once, so what is still in flight after them is what the service accepts.
            self.limit, self._successes = max(1, min(self.limit - 1, self._in_flight)), 0
        elif status == httpx2.codes.OK:
            self._successes += 1
            if self._successes >= _ROUNDS_BEFORE_RAISING * self.limit:
                self.limit, self._successes = min(self.limit + 1, self._most), 0
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.limit:
            if not (turn := self._waiting.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(None)


class LimitedClient(httpx2.AsyncClient):
    """It sits below the SDK's retries, so each of them waits its turn, and none holds a place while it sleeps."""

    def __init__(self, refusal: Callable[[], str | None]) -> None:
        """`refusal` is asked when a call's turn has come. If it gives a reason, the call is not sent."""
        super().__init__(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=MOST_AT_ONCE))
        self._limiter, self._outage, self._refusal = Limiter(), Outage(), refusal

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        status = None
        await self._limiter.enter()
        try:
            if reason := self._refusal() or self._outage.reason:
                return httpx2.Response(httpx2.codes.GONE, headers={NOT_SENT: "1"}, text=reason, request=request)
            response = await self._send_and_watch(request, options)
            status = response.status_code
            return response
        finally:
            self._limiter.leave(status)

    async def _send_and_watch(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        sent_at = time.monotonic()
        try:
            response = await super().send(request, **options)
        except httpx2.TransportError as error:
            self._outage.failed(unreachable(request, error), sent_at)
            raise
        if response.status_code in _DOWN:
            self._outage.failed(unreachable(request, f"HTTP {response.status_code}"), sent_at)
        else:
            self._outage.answered()
        return response


def unreachable(request: httpx2.Request, cause: object) -> str:
    said = "no answer in time" if isinstance(cause, httpx2.TimeoutException) else str(cause) or repr(cause)
    return f"{request.url.scheme}://{request.url.netloc.decode()} cannot be reached: {said}"
