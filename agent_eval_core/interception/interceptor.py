"""What an agent needs of interception, from the checks before a run to the events after an invocation."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path

from agent_eval_core.agents.base import AgentSetup, Invocation, Logs
from agent_eval_core.agents.event_log import merge_events
from agent_eval_core.agents.events import Event
from agent_eval_core.agents.skills import Skill
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import Problem, UsageError, short_path
from agent_eval_core.interception.answers import Answerer
from agent_eval_core.interception.desk import Desk
from agent_eval_core.interception.guard import Guard
from agent_eval_core.interception.guard_main import covers
from agent_eval_core.interception.handler import answers_questions
from agent_eval_core.interception.policy import Policy
from agent_eval_core.interception.read_only_git import GIT_GATE
from agent_eval_core.llm.endpoints import endpoint_of
from agent_eval_core.llm.models import Models
from agent_eval_core.redaction import Redactor


class Interceptor:
    def __init__(self, setup: AgentSetup) -> None:
        self._setup = setup
        self._models: Models | None = None

    @cached_property
    def _policy(self) -> Policy | None:
        return Policy(self._setup) if self._setup.tool_handlers else None

    @property
    def handlers(self) -> list[ToolHandler]:
        return [*([GIT_GATE] if self._setup.in_repository else []), *(self._policy.handlers if self._policy else [])]

    def check(self, skills: Iterable[Skill]) -> Iterator[Problem]:
        try:
            policy = self._policy
        except UsageError as error:
            yield from error.problems
            return
        if not policy:
            return
        yield from policy.warnings
        if any(covers(handler.patterns, "Bash") for handler in policy.handlers):
            for skill in (skill for skill in skills if skill.has_inline_commands):
                message = f"no gate sees the !`commands` in {short_path(skill.file)}, which run as the skill loads"
                yield Problem(message, "inputs.tools", is_warning=True)

    def sources(self) -> list[Path]:
        with suppress(UsageError):  # `check` reports it
            return self._policy.sources if self._policy else []
        return []

    def get_ready(self, models: Models, note: Callable[[str], None]) -> bool:
        self._models = models
        if not (policy := self._policy):
            return False
        if policy.unresolved:
            from agent_eval_core.interception.resolve import resolve

            # Another condition's agent may have written the file a moment ago.
            if (current := Policy(self._setup)).unresolved:
                resolve(current, models)
                note(f"{policy.model} turned inputs.tools into rules: check and commit {short_path(policy.path)}")
            return True
        if any(map(answers_questions, policy.handlers)):
            try:
                endpoint_of(policy.model)
            except UsageError as error:
                note(f"questions without an override will get their first option: models.hook: {error}")
        return False

    def guard(self, logs: Logs) -> Guard:
        if self._policy and self._policy.unresolved:
            raise UsageError(*(Problem("has not been turned into rules", key) for key in self._policy.unresolved))
        return Guard(self.handlers, logs.folder / "guard")

    @contextmanager
    def guarding(self, invocation: Invocation) -> Iterator[Guard]:
        """Start the agent inside the block. Afterwards the logs tell how each question was answered."""
        guard, desk = self.guard(invocation.logs), None
        if self._policy and guard.takes_questions:
            models = self._models or Models(Redactor.for_environment(os.environ))
            desk = Desk(guard.folder, Answerer(self._policy, models, invocation).answer)
        guard.install()
        try:
            with desk or nullcontext():
                yield guard
        finally:
            shutil.rmtree(guard.folder, ignore_errors=True)
        if desk and desk.events:
            _record(desk.events, invocation.logs)


def _record(answers: list[Event], logs: Logs) -> None:
    merge_events(logs, [answers])
    with logs.stderr.open("a", encoding="utf-8", errors="replace") as stderr:
        for each in answers:
            if each["source"] == "fallback":
                stderr.write(
                    f"agent-eval: fell back to {each['answer']!r} for {each['question']!r}: {each['reason']}\n"
                )
