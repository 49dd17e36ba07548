"""The warden process. It ends all that it started when the harness closes the channel, or dies."""

import os
import select
import signal
import time
from contextlib import suppress

from agent_eval_core.processes.channel import Channel
from agent_eval_core.processes.command import Command, Ending, Exit
from agent_eval_core.processes.descendants import Descendants

_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_DEFAULT_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ)
_LONGEST_WAIT = 3600.0


class Supervisor:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._descendants = Descendants()
        self._child_ended, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # An agent that signals its parent, or runs `pkill python`, must not slip its supervision.
        signal.signal(signal.SIGTERM, lambda *_: None)

    def serve(self) -> None:
        try:
            with suppress(EOFError, BrokenPipeError):
                while True:
                    request = self._channel.receive()
                    if isinstance(request, Command):
                        self._channel.send(self._run(request))
                    elif request == "sweep":
                        self._descendants.kill(spared=set())
                        self._channel.send("swept")
        finally:
            self._descendants.kill(spared=set())

    def _run(self, command: Command) -> Exit:
        earlier = self._descendants.alive()
        started = time.monotonic()
        try:
            pid = self._spawn(command)
        except (OSError, ValueError) as error:
            return Exit("not_started", error=str(error))
        ending, code = self._wait(pid, started + command.timeout, self._channel.connection.fileno())
        if ending != "exited":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, command.stop_signal)
            _, code = self._wait(pid, time.monotonic() + command.grace)
        seconds = time.monotonic() - started
        if ending != "exited" or not command.lingers:
            self._descendants.kill(spared=earlier)
        return Exit(ending, code, seconds)

    def _spawn(self, command: Command) -> int:
        os.chdir(command.cwd)
        os.environ["PATH"] = command.env.get("PATH", os.defpath)  # posix_spawnp searches our PATH, not the child's
        return os.posix_spawnp(
            command.argv[0],
            list(command.argv),
            {**command.env, **self._descendants.mark},
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, command.stdin, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_OPEN, 1, command.stdout, _APPEND, 0o666),
                (os.POSIX_SPAWN_OPEN, 2, command.stderr, _APPEND, 0o666),
            ],
            setsid=True,
            setsigdef=_DEFAULT_SIGNALS,
        )

    def _wait(self, pid: int, deadline: float, *stop_requests: int) -> tuple[Ending, int | None]:
        poller = select.poll()
        for descriptor in (self._child_ended, *stop_requests):
            poller.register(descriptor, select.POLLIN)
        while True:
            ready = dict(poller.poll(min(max(deadline - time.monotonic(), 0), _LONGEST_WAIT) * 1000))
            if ready.pop(self._child_ended, None):
                os.read(self._child_ended, 4096)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return "exited", os.waitstatus_to_exitcode(status)
            if ready:
                return "stopped", None
            if time.monotonic() >= deadline:
                return "timed_out", None


if __name__ == "__main__":
    Supervisor(Channel.to_harness()).serve()
