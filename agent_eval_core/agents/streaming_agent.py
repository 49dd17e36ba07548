"""What Claude Code and Codex share: a program that takes a prompt on stdin and reports in JSON lines."""

import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple

from agent_eval_core import trees
from agent_eval_core.agents.base import Agent, Invocation, Logs
from agent_eval_core.agents.event_log import Follower
from agent_eval_core.agents.events import shortened
from agent_eval_core.agents.json_lines import JsonLines
from agent_eval_core.agents.plugins import Plugin, load_plugins, plugin_faults
from agent_eval_core.agents.skills import Skill
from agent_eval_core.agents.stream_reader import StreamReader
from agent_eval_core.errors import Problem, UsageError, did_you_mean
from agent_eval_core.llm.endpoints import endpoint_of
from agent_eval_core.llm.ids import ModelId, Provider, parse_model
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.records import AgentResult, Outcome

NOTICE = (
    "This task runs unattended. If a tool or a path is refused to you, that is deliberate: do not look for another "
    "way to the same effect. Carry on with what is allowed, and say what you could not do."
)
_LONGEST_ERROR = 600
_STDERR_TAIL_BYTES = 2**16
_VERSION_SECONDS = 60
_STOP_GRACE_SECONDS = 5.0


class Failure(NamedTuple):
    """Why an invocation did not complete, as its output tells it."""

    outcome: Outcome
    reason: str
    stops_run: bool = False


def api_failure(message: str) -> Failure:
    return Failure(Outcome.UNMEASURED, f"model API error: {message}")


class StreamingAgent(Agent):
    program: ClassVar[str]
    npm_package: ClassVar[str]
    efforts: ClassVar[tuple[str, ...]]
    provider: ClassVar[Provider]
    """Whose models it runs, besides OpenRouter's."""
    stop_signal: ClassVar[int] = signal.SIGTERM
    exit_grace: ClassVar[float] = 10.0
    """Seconds that the program may linger after its final result."""

    @cached_property
    def plugins(self) -> list[Plugin]:
        return load_plugins(self.setup.plugin_dirs)

    @cached_property
    def plugin_skills(self) -> list[Skill]:
        return [skill for plugin in self.plugins for skill in plugin.skills()]

    @property
    def instructions(self) -> str:
        return "\n\n".join(filter(None, (self.setup.runner.system_prompt, NOTICE)))

    @property
    def openrouter_model(self) -> ModelId | None:
        model = self.setup.model or ""
        return parse_model(model) if _prefix_of(model) == "openrouter" else None

    def problem(self, field: str, message: str, *, is_warning: bool = False) -> Problem:
        return Problem(message, f"{self.setup.key}.{field}", is_warning=is_warning)

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        runner = self.setup.runner
        if runner.effort:
            yield from self.check_effort("effort", runner.effort)
        if runner.command:
            yield self.problem("command", "is used only by type: cli", is_warning=True)
        if "permission_mode" in runner.settings:
            advice = f"has no effect here; move it to {self.setup.key}.permission_mode"
            yield self.problem("settings.permission_mode", advice, is_warning=True)
        yield from (self.problem("plugin_dirs", fault) for fault in plugin_faults(self.plugins))
        yield from self._check_models()

    def _check_models(self) -> Iterator[Problem]:
        main, subagent = self.setup.model or "", self.setup.subagent_model or ""
        for key, model in (("models.skill", main), ("models.subagent", "" if subagent == main else subagent)):
            try:
                if (prefix := _prefix_of(model)) and parse_model(model).provider not in (self.provider, "openrouter"):
                    yield Problem(f"{self.program} runs {self.provider}:/ and openrouter:/ models, not {prefix}:/", key)
            except UsageError as error:
                yield Problem(str(error), key)
        if main and subagent and (_prefix_of(main) == "openrouter") != (_prefix_of(subagent) == "openrouter"):
            yield Problem("either both this and the model under test are openrouter:/, or neither", "models.subagent")

    def check_effort(self, field: str, effort: str) -> Iterator[Problem]:
        if effort not in self.efforts:
            yield self.problem(field, f"{self.program} has no effort {effort!r}{did_you_mean(effort, self.efforts)}")

    def version(self) -> str:
        try:
            if model := self.openrouter_model:
                endpoint_of(model)
        except UsageError as error:
            raise UsageError(Problem(str(error), "models.skill")) from None
        advice = f"install it with: npm install -g {self.npm_package}"
        if not (path := shutil.which(self.program)):
            raise UsageError(self.problem("type", f"{self.program} is not on PATH; {advice}"))
        try:
            return printed_version(path)
        except OSError as error:
            raise UsageError(self.problem("type", f"{path} does not run ({error}); {advice}")) from error

    def follow(
        self,
        invocation: Invocation,
        reader: StreamReader,
        *,
        arguments: Sequence[str],
        env: Mapping[str, str],
        prompt: str,
        is_pointless: Callable[[], object] = lambda: False,
    ) -> Exit:
        """Runs the program and logs its events. One that hangs after its final result counts as having exited."""
        logs = invocation.logs
        command = self._command(invocation, arguments, env, prompt)
        logs.stdout.touch()
        with logs.stdout.open("rb") as stdout, logs.events.open("w", encoding="utf-8") as events:
            follower = Follower(reader, JsonLines(stdout), events)

            def should_stop() -> bool:
                follower.catch_up()
                finished = follower.finished_after
                return bool(is_pointless()) or (finished is not None and follower.elapsed > finished + self.exit_grace)

            exit = invocation.warden.run(command, should_stop)
            finished_in_time = (follower.finished_after or command.timeout) < command.timeout
            if exit.ending in ("stopped", "timed_out") and finished_in_time:
                exit = Exit("exited", 0, follower.finished_after or exit.seconds)
            else:
                follower.catch_up(is_final=True)
            follower.close()
        return exit

    def conclude(
        self, exit: Exit, reader: StreamReader, logs: Logs, failure: Failure | None, **known: Any
    ) -> AgentResult:
        """The result, from how the process ended and the `failure` that its output shows."""
        result = self.result_of(exit, **known)
        if exit.ending in ("not_started", "interrupted"):
            return result
        if exit.ending == "timed_out":
            # What a program prints as it is stopped says nothing new, unless the trial was void anyway.
            failure = failure if failure and failure.outcome is Outcome.UNMEASURED else None
        elif not reader.has_started and exit.code:
            said = last_words(logs) or result.error
            failure = Failure(Outcome.UNMEASURED, f"{self.program} did not start: {said}")
        if reader.api_error and not reader.model_has_replied and not (failure and failure.stops_run):
            failure = api_failure(reader.api_error)
        if not failure:
            return result
        return result.changed(
            outcome=failure.outcome,
            error=shortened(failure.reason, _LONGEST_ERROR),
            exit_code=1 if exit.ending == "stopped" else result.exit_code or 1,
            stops_run=failure.stops_run,
        )

    def no_result(self, exit: Exit) -> Failure:
        ending = self.result_of(exit).error or "exit code 0"
        return Failure(Outcome.AGENT_FAILED, f"{self.program} ended without a result ({ending})")

    def _command(
        self, invocation: Invocation, arguments: Sequence[str], env: Mapping[str, str], prompt: str
    ) -> Command:
        stdin = invocation.logs.folder / "stdin"
        stdin.write_text(prompt, encoding="utf-8", errors="replace")
        return Command(
            [shutil.which(self.program) or self.program, *arguments],
            cwd=str(invocation.workspace),
            env=env,
            timeout=self.setup.timeout,
            stdin=str(stdin),
            stdout=str(invocation.logs.stdout),
            stderr=str(invocation.logs.stderr),
            stop_signal=self.stop_signal,
            grace=_STOP_GRACE_SECONDS,
        )


def printed_version(program: str) -> str:
    """Raises OSError if the program does not run."""
    try:
        printed = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_VERSION_SECONDS, check=True
        )
    except subprocess.SubprocessError as error:
        raise OSError(error) from None
    found = re.search(r"\d+\.\d+\S*", printed.stdout.decode(errors="replace"))
    return found[0] if found else ""


def _prefix_of(model: str) -> str:
    return model.partition(":/")[0] if ":/" in model else ""


def bare_name(model: str | None) -> str | None:
    """Without the provider's prefix. An alias stays, for the program to resolve."""
    return model and model.split(":/", 1)[-1].lstrip("/")


@contextmanager
def scratch_folder(logs: Logs) -> Iterator[Path]:
    """For what the program writes for itself, so that none of it outlives the invocation."""
    with TemporaryDirectory(prefix="", dir=logs.folder, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def stderr_tail(logs: Logs) -> str:
    return trees.tail(logs.stderr, _STDERR_TAIL_BYTES) if logs.stderr.exists() else ""


def last_words(logs: Logs, lines: int = 6) -> str:
    """The end of the program's stderr, on one line."""
    return shortened(" ".join(" ".join(stderr_tail(logs).strip().split("\n")[-lines:]).split()), _LONGEST_ERROR)
