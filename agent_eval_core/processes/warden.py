"""Runs programs so that nothing they start survives them, even if the harness is killed."""

import threading
from collections.abc import Callable

from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.processes.helper import Helper

_POLL_SECONDS = 0.05


class Warden:
    """Runs one command at a time in a helper process, to which everything the command starts can be traced."""

    def __init__(self, interrupt: threading.Event) -> None:
        self.interrupt = interrupt
        self._helper: Helper | None = None
        self._has_lingerers = False

    def run(
        self, command: Command, should_stop: Callable[[], bool] = lambda: False, *, despite_interrupt: bool = False
    ) -> Exit:
        """Waits for the command to end. `should_stop` is asked about 20 times a second."""
        interrupt = threading.Event() if despite_interrupt else self.interrupt
        if interrupt.is_set():
            return Exit("interrupted")
        self._helper = helper = self._helper or Helper("agent_eval_core.processes.warden_main")
        self._has_lingerers |= command.lingers
        try:
            helper.send(command)
            while not helper.has_message(_POLL_SECONDS):
                if interrupt.is_set() or should_stop():
                    helper.send("stop")
                    break
            exit: Exit = helper.receive()
        except (EOFError, BrokenPipeError):
            self.close()
            return Exit("not_started", error="the process that supervised it was killed")
        except BaseException:
            self.close()
            raise
        return exit._replace(ending="interrupted") if exit.ending == "stopped" and interrupt.is_set() else exit

    def sweep(self) -> None:
        """Ends what lingering commands left running."""
        if self._helper and self._has_lingerers:
            self._helper.send("sweep")
            self._helper.receive()
            self._has_lingerers = False

    def close(self) -> None:
        if self._helper:
            self._helper.close()
            self._helper = None
