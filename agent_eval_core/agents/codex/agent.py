"""The `codex` agent."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core.agents.base import Invocation
from agent_eval_core.agents.codex.login import Login
from agent_eval_core.agents.codex.rollouts import Rollouts
from agent_eval_core.agents.codex.settings import holds_null, leaves, overrides
from agent_eval_core.agents.codex.stream import CodexReader
from agent_eval_core.agents.event_log import merge_events
from agent_eval_core.agents.json_lines import Json
from agent_eval_core.agents.skills import Skill, skills_in
from agent_eval_core.agents.streaming_agent import (
    Failure,
    StreamingAgent,
    api_failure,
    bare_name,
    scratch_folder,
    stderr_tail,
)
from agent_eval_core.config.execution import Execution
from agent_eval_core.errors import Problem, did_you_mean
from agent_eval_core.llm.endpoints import endpoint_of
from agent_eval_core.processes.command import Exit
from agent_eval_core.records import AgentResult, Outcome

_SKILLS = ".agents/skills"
_PROJECT_SKILL_ROOTS = (_SKILLS, ".codex/skills", ".claude/skills", "skills")
_EFFORT = "model_reasoning_effort"
_BASE_SETTINGS = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    # The account's plugins and apps are the user's own set-up, and a shell snapshot is a file of every variable.
    "features": {"plugins": False, "apps": False, "shell_snapshot": False},
    # A command that is stopped would leave an empty .git in /tmp. The agent has a TMPDIR of its own instead.
    "sandbox_workspace_write": {"exclude_slash_tmp": True},
}
_SANDBOXES = {
    "plan": ["--sandbox", "read-only"],
    "bypassPermissions": ["--dangerously-bypass-approvals-and-sandbox"],
}


class Codex(StreamingAgent):
    program = "codex"
    npm_package = "@openai/codex"
    efforts = ("minimal", "low", "medium", "high", "xhigh")
    provider = "openai"
    own_paths = (".agents", ".codex")

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        yield from super().check(inputs)
        setup, settings = self.setup, self.setup.runner.settings
        for key, value in leaves(settings):
            if holds_null(value):
                yield self.problem(f"settings.{key}", "codex settings are TOML, which has no null")
        if settings.get(_EFFORT) and not setup.runner.effort:
            yield from self.check_effort(f"settings.{_EFFORT}", str(settings[_EFFORT]))
        if setup.permissions.allow or setup.permissions.deny:
            message = f"codex has no such rules and ignores them; {setup.key}.permission_mode picks its sandbox"
            yield Problem(message, "permissions", is_warning=True)
        if setup.max_budget_usd != Execution.model_fields["max_budget_usd"].default:
            yield Problem(
                "codex reports no cost, so only the timeout limits it", "execution.max_budget_usd", is_warning=True
            )
        if setup.skill:
            yield from self._check_skill(setup.skill)

    def _check_skill(self, name: str) -> Iterator[Problem]:
        if not self._skill:
            known = {known for skill in self._skills for known in (skill.folder.name, *skill.names)}
            places = f"{', '.join(_PROJECT_SKILL_ROOTS)} or {self.setup.key}.plugin_dirs"
            yield Problem(
                f"unknown skill {name!r}: it is not in {places}{did_you_mean(name, known)}", "execution.skill"
            )
        elif not self._skill.front_matter.get("description"):
            yield Problem(f"codex skips {self._skill.file}: its front matter needs a description", "execution.skill")

    def staged(self) -> dict[str, Path]:
        """Of skills whose folders have one name, the one under test is kept, or else the first."""
        staged: dict[str, Path] = {}
        for skill in filter(None, (self._skill, *self._skills)):
            staged.setdefault(f"{_SKILLS}/{skill.folder.name}", skill.folder)
        return staged

    def run(self, invocation: Invocation) -> AgentResult:
        logs, reader = invocation.logs, CodexReader()
        with scratch_folder(logs) as scratch:
            env = Login(invocation.env, self._settings).move_into(scratch)
            exit = self.follow(
                invocation, reader, arguments=self._arguments(), env=env, prompt=self._prompt(invocation)
            )
            rollouts = Rollouts(Path(env["CODEX_HOME"]), reader)
            merge_events(logs, rollouts.take_transcripts(logs))
        usage = rollouts.usage(rollouts.model or bare_name(self.setup.model) or "unknown")
        failure = self._skill_failure(stderr_tail(logs)) or self._failure(exit, reader)
        return self.conclude(exit, reader, logs, failure, model=rollouts.model, **vars(usage))

    def _failure(self, exit: Exit, reader: CodexReader) -> Failure | None:
        if reader.failure:
            return api_failure(reader.failure)
        return None if reader.is_finished else self.no_result(exit)

    def _skill_failure(self, stderr: str) -> Failure | None:
        """Codex goes on without a skill that it cannot read."""
        if self._skill and (found := re.search(f"failed to load skill .*/{re.escape(self._skill_file)}: (.*)", stderr)):
            return Failure(
                Outcome.UNMEASURED, f"the skill {self.setup.skill!r} did not load: {found[1]}", stops_run=True
            )
        return None

    @property
    def _settings(self) -> Json:
        """The config's own, and the way to OpenRouter if the model is there."""
        if not (model := self.openrouter_model):
            return self.setup.runner.settings
        provider = {"name": "OpenRouter", "base_url": endpoint_of(model).url, "env_key": "OPENROUTER_API_KEY"}
        return {"model_providers.openrouter": provider, **self.setup.runner.settings, "model_provider": "openrouter"}

    @cached_property
    def _skills(self) -> list[Skill]:
        own = [skill for root in _PROJECT_SKILL_ROOTS for skill in skills_in(self.setup.project_root / root)]
        return self.plugin_skills + own

    @cached_property
    def _skill(self) -> Skill | None:
        """Codex has no plugin prefixes, so `plugin:name` also finds a skill of the project by that name."""
        name = self.setup.skill or ""
        found = [skill for skill in self._skills if skill.answers_to(name)]
        found += [skill for skill in self._skills if not skill.plugin and skill.answers_to(name.rpartition(":")[2])]
        return found[0] if found else None

    @property
    def _skill_file(self) -> str:
        return f"{_SKILLS}/{self._skill.folder.name}/SKILL.md" if self._skill else ""

    def _prompt(self, invocation: Invocation) -> str:
        task = invocation.text
        if self._skill:
            # A mention makes Codex load the skill's text. One with a path works whatever the skill calls itself.
            name = re.sub(r"[^\w-]", "-", self._skill.folder.name, flags=re.ASCII)
            mention = f"[${name}]({invocation.workspace.resolve() / self._skill_file})"
            task = f"Use the {mention} skill" + (f" with arguments: {task}" if task else "")
        return f"{self.instructions}\n\n{task}"

    def _arguments(self) -> list[str]:
        setup = self.setup
        chosen = {_EFFORT: setup.runner.effort, "agents.default_subagent_model": bare_name(setup.subagent_model)}
        layers = (_BASE_SETTINGS, self._settings, {key: value for key, value in chosen.items() if value})
        return [
            *("exec", "--json", "--skip-git-repo-check"),
            *_SANDBOXES.get(setup.runner.permission_mode or "", ["--sandbox", "workspace-write"]),
            *(["--model", model] if (model := bare_name(setup.model)) else []),
            *(word for layer in layers for word in overrides(layer)),
            "-",
        ]
