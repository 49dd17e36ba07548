"""The `claude-code` agent."""

import json
import os
import re
import signal
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_eval_core.agents.base import Invocation
from agent_eval_core.agents.claude_code.login import Login, config_folder, variables_in
from agent_eval_core.agents.claude_code.openrouter import repriced, routed
from agent_eval_core.agents.claude_code.outcome import guard_failure, result_failure, setup_failure, usage
from agent_eval_core.agents.claude_code.permissions import rules
from agent_eval_core.agents.claude_code.settings import PROJECT_SETTINGS, build_settings
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.claude_code.transcripts import take_transcripts
from agent_eval_core.agents.event_log import merge_events
from agent_eval_core.agents.json_lines import (
    as_text,
    load_object,
    load_object_or_nothing,
    read_objects,
)
from agent_eval_core.agents.plugins import STAGING_FOLDER
from agent_eval_core.agents.skills import Skill, skills_in
from agent_eval_core.agents.streaming_agent import Failure, StreamingAgent, bare_name, scratch_folder, stderr_tail
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import Problem
from agent_eval_core.interception.guard import breakdown
from agent_eval_core.interception.interceptor import Interceptor
from agent_eval_core.processes.command import Exit
from agent_eval_core.records import AgentResult, Outcome

if TYPE_CHECKING:
    from agent_eval_core.llm.models import Models

_PROJECT_SKILLS = ".claude/skills"
_LOOSE_SKILLS = "skills"
_SLASH_COMMAND = re.compile(r"/([\w:-]+)(?:\s|$)")
_LEAST_BUDGET_USD = 0.0001
_ISOLATING_VARIABLES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "DISABLE_AUTOUPDATER": "1",
}


class ClaudeCode(StreamingAgent):
    program = "claude"
    npm_package = "@anthropic-ai/claude-code"
    efforts = ("low", "medium", "high", "xhigh", "max")
    provider = "anthropic"
    intercepts_tools = True
    runs_in_repository = True
    stop_signal = signal.SIGINT  # the only signal after which it still reports its cost
    own_paths = (".claude", STAGING_FOLDER)

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        yield from super().check(inputs)
        setup = self.setup
        if setup.max_budget_usd <= 0:
            yield Problem("claude needs a budget above 0", "execution.max_budget_usd")
        try:
            load_object(setup.project_root / PROJECT_SETTINGS)
        except ValueError as error:
            yield self.problem("type", f"the project's permissions and hooks would be lost: {error}")
        for kind, entries in (("allow", setup.permissions.allow), ("deny", setup.permissions.deny)):
            for index, entry in enumerate(entries):
                if not rules([entry], deny=kind == "deny"):
                    message = "has no effect: its tools must include Read, Edit, Write, Grep or Glob"
                    yield Problem(message, f"permissions.{kind}[{index}]", is_warning=True)
        if self._interceptor:
            yield from self._interceptor.check(filter(None, (self._skill, *self._loaded_skills)))
            if setup.runner.settings.get("disableAllHooks"):
                yield self.problem("settings.disableAllHooks", "would switch off the guard in front of the tools")
        has_hooks = load_object_or_nothing(setup.project_root / PROJECT_SETTINGS).get("hooks")
        if setup.in_repository and has_hooks and not setup.project_hooks:
            message = "has no effect in workspace_mode: repo, where claude loads the project's settings itself"
            yield Problem(message, "execution.project_hooks", is_warning=True)

    def get_ready(self, models: "Models", note: Callable[[str], None]) -> bool:
        return bool(self._interceptor and self._interceptor.get_ready(models, note))

    def sources(self) -> list[Path]:
        return self._interceptor.sources() if self._interceptor else []

    def handlers(self) -> list[ToolHandler]:
        return self._interceptor.handlers if self._interceptor else []

    def staged(self) -> dict[str, Path]:
        if self.setup.in_repository:
            return {}
        staged = {place: source for plugin in self.plugins for place, source in plugin.staged().items()}
        skill = self._skill
        if skill and not skill.plugin and not skill.folder.is_relative_to(self.setup.project_root / _PROJECT_SKILLS):
            staged[f"{_PROJECT_SKILLS}/{skill.folder.name}"] = skill.folder
        return staged

    def login_variables(self) -> Mapping[str, str]:
        return self._login.variables

    def run(self, invocation: Invocation) -> AgentResult:
        logs, session_id = invocation.logs, str(uuid.uuid4())
        reader = ClaudeReader(knows_prices=not self.openrouter_model)
        names = self._command_names(invocation.text)
        guarding = self._interceptor.guarding(invocation) if self._interceptor else nullcontext()
        with scratch_folder(logs) as scratch, guarding as guard:

            def find_setup_failure() -> Failure | None:
                return setup_failure(reader, names, stops_run=bool(self.setup.skill)) or guard_failure(reader, guard)

            env = self._environment(invocation, scratch)
            exit = self.follow(
                invocation,
                reader,
                arguments=self._arguments(invocation, session_id, scratch),
                env=env,
                prompt=f"/{names[0]} {invocation.text}" if self.setup.skill else invocation.text,
                is_pointless=find_setup_failure,
            )
            failure = find_setup_failure()
        merge_events(logs, take_transcripts(config_folder(env), session_id, logs, reader))
        if guard and not failure and (reason := breakdown(read_objects(logs.events))):
            failure = Failure(Outcome.UNMEASURED, reason)
        return self.conclude(
            exit,
            reader,
            logs,
            failure or self._failure(exit, reader, stderr_tail(logs)),
            model=as_text(reader.init.get("model")) or None,
            permission_denials=list(reader.denials.values()),
            **vars(repriced(usage(reader)) if self.openrouter_model else usage(reader)),
        )

    def _failure(self, exit: Exit, reader: ClaudeReader, stderr: str) -> Failure | None:
        return result_failure(reader.result, stderr) if reader.result else self.no_result(exit)

    @cached_property
    def _interceptor(self) -> Interceptor | None:
        return Interceptor(self.setup) if self.setup.tool_handlers or self.setup.in_repository else None

    @cached_property
    def _login(self) -> Login:
        return Login()

    @cached_property
    def _loaded_skills(self) -> list[Skill]:
        return skills_in(self.setup.project_root / _PROJECT_SKILLS) + self.plugin_skills

    @cached_property
    def _skill(self) -> Skill | None:
        """The skill under test. It is None too for a command file or a built-in skill, which only Claude Code knows."""
        name, root = self.setup.skill, self.setup.project_root
        if not name:
            return None
        is_command = (root / ".claude/commands" / f"{name}.md").exists()
        skills = self._loaded_skills + ([] if is_command else skills_in(root / _LOOSE_SKILLS))
        return next((skill for skill in skills if skill.answers_to(name)), None)

    def _command_names(self, text: str) -> list[str]:
        """The name to call first. A skill's folder and its front matter may differ, and only one is listed."""
        if self.setup.skill:
            return self._skill.names if self._skill else [self.setup.skill]
        command = _SLASH_COMMAND.match(text)
        if not command or os.path.exists(f"/{command[1]}"):
            return []
        meant = (skill for skill in self._loaded_skills if skill.answers_to(command[1]))
        return [command[1], *(name for skill in meant for name in skill.names)]

    def _arguments(self, invocation: Invocation, session_id: str, scratch: Path) -> list[str]:
        setup, workspace = self.setup, invocation.workspace.resolve()
        settings = invocation.logs.folder / "settings.json"
        guard = self._interceptor.guard(invocation.logs) if self._interceptor else None
        login = {} if self.openrouter_model else self._login.settings
        content = build_settings(setup, invocation, scratch, login, guard)
        settings.write_text(json.dumps(content, default=str))
        takes_questions, left = guard and guard.takes_questions, invocation.budget_left_usd
        budget = setup.max_budget_usd if left is None else min(setup.max_budget_usd, max(left, _LEAST_BUDGET_USD))
        mode = setup.runner.permission_mode
        if takes_questions and (mode or content["permissions"].get("defaultMode", "default")) == "default":
            mode = "dontAsk"  # denies the same calls, but with a reason instead of a broken approval prompt
        plugins = [plugin.folder if setup.in_repository else workspace / plugin.place for plugin in self.plugins]
        options = [
            ("--output-format", "stream-json"),
            ("--session-id", session_id),
            ("--setting-sources", "project"),
            ("--settings", settings),
            ("--model", bare_name(setup.model)),
            ("--effort", setup.runner.effort),
            ("--permission-mode", mode),
            # Without somebody to ask, Claude Code does not offer the tool for questions.
            ("--permission-prompt-tool", takes_questions and "stdio"),
            ("--max-budget-usd", budget),
            ("--append-system-prompt", self.instructions),
            *(("--plugin-dir", folder) for folder in plugins),
        ]
        return ["--print", "--verbose", *(word for flag, value in options if value for word in (flag, str(value)))]

    def _environment(self, invocation: Invocation, scratch: Path) -> dict[str, str]:
        given = {
            **_ISOLATING_VARIABLES,
            "CLAUDE_CODE_TMPDIR": str(scratch),
            **invocation.env,
            **variables_in(self.setup.runner.settings),
        }
        if subagent_model := bare_name(self.setup.subagent_model):
            given["CLAUDE_CODE_SUBAGENT_MODEL"] = subagent_model
        env = self._login.environment(given)
        return routed(env, model, self.setup.routing) | given if (model := self.openrouter_model) else env
