"""Starts a module of this package as a helper process."""

import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

from agent_eval_core.processes.channel import Channel
from agent_eval_core.turns import out_of_turn


class Helper(Channel):
    """The harness's end. The helper has a session of its own, so a signal to the harness's group misses it."""

    def __init__(self, module: str, cwd: Path | None = None) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                cwd=cwd,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        super().__init__(ours)

    def has_message(self, timeout: float) -> bool:
        return super().has_message(0) or out_of_turn(partial(super().has_message, timeout))

    def close(self) -> None:
        self.connection.close()
        self.process.wait()
