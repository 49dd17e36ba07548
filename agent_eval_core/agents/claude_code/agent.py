"""The `claude-code` agent."""

import json
import os
import re
import signal
import uuid
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from agent_eval_core.agents.base import Invocation
from agent_eval_core.agents.claude_code.login import Login, config_folder, variables_in
from agent_eval_core.agents.claude_code.outcome import result_failure, setup_failure, usage
from agent_eval_core.agents.claude_code.permissions import rules
from agent_eval_core.agents.claude_code.settings import PROJECT_SETTINGS, build_settings
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.claude_code.transcripts import take_transcripts
from agent_eval_core.agents.event_log import merge_events
from agent_eval_core.agents.json_lines import as_text, load_object
from agent_eval_core.agents.plugins import STAGING_FOLDER
from agent_eval_core.agents.skills import Skill, skills_in
from agent_eval_core.agents.streaming_agent import Failure, StreamingAgent, scratch_folder, stderr_tail
from agent_eval_core.errors import Problem
from agent_eval_core.processes.command import Exit
from agent_eval_core.records import AgentResult

_PROJECT_SKILLS = ".claude/skills"
_LOOSE_SKILLS = "skills"
_SLASH_COMMAND = re.compile(r"/([\w:-]+)(?:\s|$)")
_ISOLATING_VARIABLES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "DISABLE_AUTOUPDATER": "1",
}


class ClaudeCode(StreamingAgent):
    program = "claude"
    npm_package = "@anthropic-ai/claude-code"
    efforts = ("low", "medium", "high", "xhigh", "max")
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

    def staged(self) -> dict[str, Path]:
        staged = {place: source for plugin in self.plugins for place, source in plugin.staged().items()}
        skill = self._skill
        if skill and not skill.plugin and not skill.folder.is_relative_to(self.setup.project_root / _PROJECT_SKILLS):
            staged[f"{_PROJECT_SKILLS}/{skill.folder.name}"] = skill.folder
        return staged

    def login_variables(self) -> Mapping[str, str]:
        return self._login.variables

    def run(self, invocation: Invocation) -> AgentResult:
        logs, reader, session_id = invocation.logs, ClaudeReader(), str(uuid.uuid4())
        names = self._command_names(invocation.text)
        find_setup_failure = partial(setup_failure, reader, names, stops_run=bool(self.setup.skill))
        with scratch_folder(logs) as scratch:
            env = self._environment(invocation, scratch)
            exit = self.follow(
                invocation,
                reader,
                arguments=self._arguments(invocation, session_id, scratch),
                env=env,
                prompt=f"/{names[0]} {invocation.text}" if self.setup.skill else invocation.text,
                is_pointless=find_setup_failure,
            )
        merge_events(logs, take_transcripts(config_folder(env), session_id, logs, reader))
        return self.conclude(
            exit,
            reader,
            logs,
            find_setup_failure() or self._failure(exit, reader, stderr_tail(logs)),
            model=as_text(reader.init.get("model")) or None,
            permission_denials=list(reader.denials.values()),
            **vars(usage(reader)),
        )

    def _failure(self, exit: Exit, reader: ClaudeReader, stderr: str) -> Failure | None:
        return result_failure(reader.result, stderr) if reader.result else self.no_result(exit)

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
        settings.write_text(json.dumps(build_settings(setup, workspace, scratch, self._login.settings), default=str))
        options = [
            ("--output-format", "stream-json"),
            ("--session-id", session_id),
            ("--setting-sources", "project"),
            ("--settings", settings),
            ("--model", setup.model),
            ("--effort", setup.runner.effort),
            ("--permission-mode", setup.runner.permission_mode),
            ("--max-budget-usd", setup.max_budget_usd),
            ("--append-system-prompt", self.instructions),
            *(("--plugin-dir", workspace / plugin.place) for plugin in self.plugins),
        ]
        return ["--print", "--verbose", *(word for flag, value in options if value for word in (flag, str(value)))]

    def _environment(self, invocation: Invocation, scratch: Path) -> dict[str, str]:
        given = {
            **_ISOLATING_VARIABLES,
            "CLAUDE_CODE_TMPDIR": str(scratch),
            **invocation.env,
            **variables_in(self.setup.runner.settings),
        }
        if self.setup.subagent_model:
            given["CLAUDE_CODE_SUBAGENT_MODEL"] = self.setup.subagent_model
        return self._login.environment(given)
