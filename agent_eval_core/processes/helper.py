"""Starts a module of this package as a helper process."""

import socket
import subprocess
import sys
from pathlib import Path

from agent_eval_core.processes.channel import Channel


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

    def close(self) -> None:
        self.connection.close()
        self.process.wait()
