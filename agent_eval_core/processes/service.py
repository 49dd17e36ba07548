"""A local server that lives as long as a `with` block, and no longer than this process."""

import http.client
import os
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from agent_eval_core.errors import UsageError
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.processes.warden import Warden

_START_SECONDS = 120
_POLL_SECONDS = 0.1


class Service:
    def __init__(
        self, name: str, argv: Sequence[str], *, env: Mapping[str, str], log: str, url: str, health: str
    ) -> None:
        self.url, self.log = url, Path(log)
        self._name, self._health = name, health
        self._command = Command(argv, os.path.dirname(log), env, timeout=float("inf"), stdout=log, stderr=log)
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        """Returns once it answers."""
        self._stop.clear()
        self.log.write_bytes(b"")
        self._thread = ThreadPoolExecutor(1)
        self._ended = self._thread.submit(self._run)
        deadline = time.monotonic() + _START_SECONDS
        try:
            while not self._answers():
                if wait([self._ended], _POLL_SECONDS).done or time.monotonic() > deadline:
                    raise self._failure("did not start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown()

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            self._ended.result()
            raise self._failure("stopped")

    def _run(self) -> Exit:
        with closing(Warden(self._stop)) as warden:
            return warden.run(self._command)

    def _answers(self) -> bool:
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=2)) as connection,
        ):
            connection.request("GET", self._health)
            return connection.getresponse().status < http.client.INTERNAL_SERVER_ERROR
        return False

    def _failure(self, what: str) -> UsageError:
        said = self._ended.result().error if self._ended.done() else ""
        return UsageError(f"{self._name} {what}: {said or self.log.read_text(errors='replace')[-1500:]}")
