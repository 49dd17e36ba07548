"""What is asked of a warden, and what it answers. Wardens import this, so it stays light."""

import signal
from collections.abc import Mapping, Sequence
from os import devnull
from typing import Literal, NamedTuple


class Command(NamedTuple):
    """A program to run with no shell. Its streams are files, so no child can block it by holding a pipe open."""

    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    timeout: float
    stdin: str = devnull
    stdout: str = devnull
    stderr: str = devnull
    stop_signal: int = signal.SIGTERM
    grace: float = 2.0
    """Seconds between `stop_signal` and SIGKILL."""
    lingers: bool = False
    """What the program leaves running stays until the next sweep, as a service started by a hook must."""


Ending = Literal["exited", "timed_out", "stopped", "interrupted", "not_started"]


class Exit(NamedTuple):
    ending: Ending
    """`stopped` is at the caller's wish; `interrupted` means that the whole run is ending."""
    code: int | None = None
    """Negative for a signal."""
    seconds: float = 0.0
    error: str = ""
    """Why it was not started."""
