"""The warden process. It ends all that it started when the harness closes the channel, or dies."""

import os
import select
import signal
import subprocess
import time
from contextlib import ExitStack, suppress

from agent_eval_core.processes.channel import Channel
from agent_eval_core.processes.command import Command, Ending, Exit
from agent_eval_core.processes.descendants import Descendants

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
        # Handled and not ignored, so that a child starts with each at its default, also under nohup.
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)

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
        # Not posix_spawn: conda's and uv's builds of Python cannot start a session with it.
        with ExitStack() as files:
            stdin = files.enter_context(open(command.stdin, "rb", buffering=0))
            stdout, stderr = (
                files.enter_context(open(log, "ab", buffering=0)) for log in (command.stdout, command.stderr)
            )
            env = {**command.env, **self._descendants.mark}
            process = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        process.returncode = 0  # `_wait` collects it, so Popen must not
        return process.pid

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
