"""Runs the judges that need a model, on an event loop of their own, while agents and other judges go on."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from agent_eval_core.judges.member import Hearing, ModelJudge
from agent_eval_core.llm.models import Models
from agent_eval_core.llm.question import ModelError
from agent_eval_core.records import Verdict

_MOST_TRIALS_AT_ONCE = 64
"""Enough to keep a service busy. Only these trials have their evidence in memory."""
_POLL_SECONDS = 0.1


class Hearings:
    def __init__(self, models: Models, interrupt: threading.Event) -> None:
        self._models, self._interrupt = models, interrupt
        self._loop = asyncio.new_event_loop()
        # Judging agents hold a thread each, and must not keep name look-ups waiting.
        self._loop.set_default_executor(ThreadPoolExecutor(_MOST_TRIALS_AT_ONCE, "judging agent"))
        self._places = asyncio.Semaphore(_MOST_TRIALS_AT_ONCE)
        self._thread = threading.Thread(target=self._loop.run_forever, name="model judges", daemon=True)
        self._thread.start()
        self._is_closing = False
        self._asking: WeakSet[asyncio.Task[None]] = WeakSet()

    def submit(
        self, hearing: Hearing, judges: Mapping[str, ModelJudge], done: Callable[[dict[str, Verdict]], None]
    ) -> Future[None]:
        """After an interrupt, `done` gets the verdicts that were reached."""
        return self._start(self._hear(hearing, judges, done))

    def close(self) -> None:
        self._is_closing = True
        self._start(self._wind_down()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _hear(
        self, hearing: Hearing, judges: Mapping[str, ModelJudge], done: Callable[[dict[str, Verdict]], None]
    ) -> None:
        verdicts: dict[str, Verdict] = {}

        async def ask(name: str) -> None:
            try:
                verdicts[name] = await judges[name].judge(hearing)
            except Exception as error:
                verdicts[name] = Verdict.errored(str(error) if isinstance(error, ModelError) else repr(error))

        async with self._places:
            pending = set() if self._is_over else {asyncio.create_task(ask(name)) for name in judges}
            self._asking.update(pending)
            while pending and not self._is_over:
                _, pending = await asyncio.wait(pending, timeout=_POLL_SECONDS)
            # Every trial's at once, or the places that this one frees would go to the calls that others have queued.
            while pending and self._asking:
                self._asking.pop().cancel()
            await asyncio.gather(*pending, return_exceptions=True)
        done(verdicts)

    @property
    def _is_over(self) -> bool:
        return self._is_closing or self._interrupt.is_set()

    async def _wind_down(self) -> None:
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        with suppress(Exception):
            await self._models.close()
        await self._loop.shutdown_default_executor()
