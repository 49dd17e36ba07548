"""The `responses-api` agent: a model with a shell in a container that the service hosts."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_eval_core.agents.base import NO_MODEL_NAMED, Agent, Invocation
from agent_eval_core.agents.events import shortened
from agent_eval_core.agents.plugins import load_plugins
from agent_eval_core.agents.responses_api.settings import VARIABLES, Settings, resolve_settings, settings_faults
from agent_eval_core.agents.responses_api.transcript import Transcript
from agent_eval_core.agents.responses_api.transfer import SKILLS, skill_header
from agent_eval_core.agents.skills import Skill, skills_in
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.config.execution import Execution
from agent_eval_core.errors import Problem, UsageError, did_you_mean
from agent_eval_core.records import AgentResult

_SKILL_ROOTS = (SKILLS, "skills", f"../{SKILLS}", ".agents/skills", ".claude/skills")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_LONGEST_ERROR = 600


class ResponsesApi(Agent):
    needs_model = False  # its settings can name one too
    own_paths = (SKILLS,)

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        setup, runner = self.setup, self.setup.runner
        yield from settings_faults(runner.settings, f"{setup.key}.settings")
        if runner.effort and runner.effort not in _EFFORTS:
            message = f"unknown effort {runner.effort!r}{did_you_mean(runner.effort, _EFFORTS)}"
            yield Problem(message, f"{setup.key}.effort")
        if setup.skill:
            yield from (Problem(fault, "execution.skill") for fault in self._skill_faults(setup.skill))
        without_effect = {
            f"{setup.key}.command": runner.command,
            f"{setup.key}.permission_mode": runner.permission_mode,
            "permissions": setup.permissions.allow or setup.permissions.deny,
            "execution.max_budget_usd": setup.max_budget_usd != Execution.model_fields["max_budget_usd"].default,
            "models.subagent": setup.subagent_model not in (None, setup.model),
        }
        for key in filter(without_effect.get, without_effect):
            yield Problem("has no effect on a responses-api agent", key, is_warning=True)
        if unseen := sorted(runner.env.keys() - VARIABLES.values()):
            yield Problem(f"the container does not get {', '.join(unseen)}", f"{setup.key}.env", is_warning=True)

    def _skill_faults(self, name: str) -> Iterator[str]:
        if not self._skill:
            known = {known for skill in self._skills for known in skill.names}
            places = f"{', '.join(_SKILL_ROOTS)} or {self.setup.key}.plugin_dirs"
            yield f"unknown skill {name!r}: it is not in {places}{did_you_mean(name, known)}"
            return
        try:
            skill_header(self._skill.folder)
        except ValueError as error:
            yield str(error)

    def version(self) -> str:
        key = f"{self.setup.key}.settings"
        try:
            settings = self._settings(resolve_env(self.setup.runner.env, os.environ))
        except ValidationError:
            return ""  # `check` reports it
        except KeyError as error:
            raise UsageError(Problem(f"${error.args[0]} is not set", key)) from None
        if not settings.api_key and not settings.base_url:
            raise UsageError(Problem("needs OPENAI_API_KEY, or a base_url for a server that takes no key", key))
        if not self._model(settings):
            raise UsageError(Problem(NO_MODEL_NAMED, "models.skill"))
        return metadata.version("openai")

    def staged(self) -> dict[str, Path]:
        return {f"{SKILLS}/{self._skill.folder.name}": self._skill.folder} if self._skill else {}

    def run(self, invocation: Invocation) -> AgentResult:
        from agent_eval_core.agents.responses_api.exchange import Exchange

        settings, logs = self._settings(invocation.env), invocation.logs
        skill = next((invocation.workspace / place for place in self.staged()), None)
        with (
            logs.events.open("w", encoding="utf-8", errors="replace") as events,
            logs.stdout.open("w", encoding="utf-8", errors="replace") as stdout,
        ):
            transcript = Transcript(self._model(settings), events, stdout)
            exit, failure = asyncio.run(
                Exchange(
                    setup=self.setup, settings=settings, invocation=invocation, transcript=transcript, skill=skill
                ).run()
            )
        result = self.result_of(exit, model=transcript.model, **vars(transcript.usage))
        if not failure or exit.ending == "interrupted":
            return result
        error = shortened(failure.reason, _LONGEST_ERROR)
        return result.changed(outcome=failure.outcome, error=error, exit_code=result.exit_code or 1)

    def _settings(self, env: Mapping[str, str]) -> Settings:
        return resolve_settings(self.setup.runner.settings, {**os.environ, **env})

    def _model(self, settings: Settings) -> str:
        return (self.setup.model or settings.default_model or "").removeprefix("openai:/")

    @cached_property
    def _skills(self) -> list[Skill]:
        own = [skill for root in _SKILL_ROOTS for skill in skills_in(self.setup.project_root / root)]
        return [skill for plugin in load_plugins(self.setup.plugin_dirs) for skill in plugin.skills()] + own

    @cached_property
    def _skill(self) -> Skill | None:
        name = self.setup.skill or ""
        bare = name.rpartition(":")[2]
        found = (skill for skill in self._skills if skill.answers_to(name if skill.plugin else bare))
        return next(found, None) if name else None
