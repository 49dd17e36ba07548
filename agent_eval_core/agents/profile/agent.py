"""An agent profile of context-eval: shell code with placeholders, run in the workspace."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core.agents.base import Agent, AgentSetup, Invocation, Logs
from agent_eval_core.agents.command_line import check_arguments
from agent_eval_core.agents.profile import formats
from agent_eval_core.agents.profile.telemetry import collect, usage_in
from agent_eval_core.agents.streaming_agent import printed_version
from agent_eval_core.agents.streams import log_events
from agent_eval_core.config import documents
from agent_eval_core.errors import Problem, Problems, UsageError
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.records import AgentResult
from agent_eval_core.workspaces.git import without_repository

_USUAL_PROMPT = """\
# {task_title}

Task id: {task_id}

{task_prompt}

## How to work

- Change whichever files of this repository the task needs, and no more.
- Run the checks that cover your change.
- Leave your changes uncommitted.
"""
_PROMPT_NAMES = ("task_id", "task_title", "task_prompt", "variant", "repo_ref", "category", "difficulty")
_COMMAND_NAMES = ("workspace", "prompt", "prompt_file", "task_id", "variant", "output_dir", "config_dir", "model")
_KNOWN_PROGRAMS = ("claude", "codex")
_SHELL_WORDS = {"cd", "export", "set", "exec", "if", "for", "case", "while", ".", ":", "exit", "eval", "umask", "trap"}
_SHELL_WORDS |= {"unset", "ulimit", "command", "read", "until", "source", "time"}


class ProfileAgent(Agent):
    needs_model = False

    def __init__(self, setup: AgentSetup) -> None:
        super().__init__(setup)
        assert setup.profile
        self._profile, self._telemetry = setup.profile, setup.profile.telemetry
        self._caller_env = without_repository(os.environ)

    @property
    def name(self) -> str:
        return self._profile.name

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        problems, key, setup = Problems(), self.setup.key, self.setup
        known = [*_COMMAND_NAMES, *(["telemetry_file"] if self._telemetry.collector == "json-file" else [])]
        with problems.collect(f"{key}.command"):
            if "model" in formats.checked_names(self._profile.command, known) and not setup.model:
                raise UsageError("uses {model}, but there is none: set models.skill or pass --model")
            if setup.model and "{model}" not in self._profile.command:
                raise UsageError(f"has no {{model}}, so it would not run {setup.model}")
        with problems.collect(f"{key}.prompt_template"):
            formats.checked_names(self._prompt_template, _PROMPT_NAMES)
        problems.raise_errors()
        return iter(())

    def check_call(self, text: str, fields: Mapping[str, Any]) -> None:
        with suppress(formats.BadFormat):  # `check` has reported it
            check_arguments([self._script(self._prompt(text, fields, "case", ""), "case", Path("."), Path("."))])

    def definition(self) -> object:
        with suppress(UsageError):
            texts = (self._profile.command, self._prompt_template)
            variant = self.setup.variant if any("{variant" in text for text in texts) else None
            return [texts, variant, self._telemetry.model_dump(), self.setup.runner.env]
        return None

    def sources(self) -> list[Path]:
        folders = (self.setup.project_root, self.setup.config_dir)
        scripts = [path for path in map(Path, self._words) if any(map(path.is_relative_to, folders))]
        return [path for path in (*scripts, self._template_file) if path and os.path.isfile(path)]

    def version(self) -> str:
        program, key = next(iter(self._words), ""), f"{self.setup.key}.command"
        is_plain = all(letter.isalnum() or letter in "/._-+" for letter in program) and program not in _SHELL_WORDS
        if not is_plain or ("/" in program and not os.path.isabs(program)):
            return ""
        if not (path := shutil.which(program, path=self.setup.runner.env.get("PATH"))):
            raise UsageError(Problem(f"{program!r} is not installed, or is not executable", key))
        for script in self._words[1:2]:
            if script.startswith("/") and script.endswith((".sh", ".py", ".js")) and not os.path.exists(script):
                raise UsageError(Problem(f"{script} does not exist", key))
        with suppress(OSError):
            return printed_version(path) if os.path.basename(path) in _KNOWN_PROGRAMS else ""
        return ""

    def run(self, invocation: Invocation) -> AgentResult:
        logs, workspace, case = invocation.logs, invocation.workspace, invocation.env["AGENT_EVAL_CASE"]
        prompt = self._prompt(invocation.text, invocation.fields, case, invocation.repo_ref)
        logs.prompt.write_text(prompt, encoding="utf-8", errors="replace")
        telemetry_file = logs.artifacts / self._telemetry.file
        telemetry_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            script = self._script(prompt, str(invocation.fields.get("id", case)), workspace, logs.folder)
        except UsageError as error:  # the paths were not known when the call was checked
            return self.result_of(Exit(ending="not_started", error=str(error)))
        env = {**self._caller_env, "PWD": str(workspace), **invocation.env}
        if self._telemetry.collector == "json-file" and self._telemetry.environment_variable:
            env[self._telemetry.environment_variable] = str(telemetry_file)
        command = Command(["/bin/sh", "-c", script], str(workspace), env, self.setup.timeout)
        exit = invocation.warden.run(command._replace(stdout=str(logs.stdout), stderr=str(logs.stderr)))
        log_events(logs.stdout, logs.events)
        telemetry = collect(
            self._telemetry.collector,
            artifacts=logs.artifacts,
            file=self._telemetry.file,
            stdout=logs.stdout,
            command=script,
        )
        return self.result_of(exit, telemetry=telemetry, model=telemetry.model_name, **vars(usage_in(telemetry)))

    @cached_property
    def _words(self) -> list[str]:
        try:
            return shlex.split(self._profile.command.replace("{config_dir}", shlex.quote(str(self.setup.config_dir))))
        except ValueError:
            return []

    @property
    def _template_file(self) -> Path | None:
        name = self._profile.prompt_template
        return self.setup.config_dir / os.path.expanduser(name) if name else None

    @cached_property
    def _prompt_template(self) -> str:
        return documents.read_text(self._template_file) if self._template_file else _USUAL_PROMPT

    def _prompt(self, text: str, fields: Mapping[str, Any], case: str, repo_ref: str) -> str:
        task_id = fields.get("id", case)
        values = {name: fields.get(name) or "" for name in ("category", "difficulty")}
        values |= {"task_id": task_id, "task_title": fields.get("title") or task_id, "task_prompt": text}
        return formats.fill_text(self._prompt_template, {**values, "variant": self.setup.variant, "repo_ref": repo_ref})

    def _script(self, prompt: str, task_id: str, workspace: Path, folder: Path) -> str:
        logs, setup = Logs(folder), self.setup
        values = {
            "workspace": workspace,
            "prompt": prompt,
            "prompt_file": logs.prompt,
            "task_id": task_id,
            "variant": setup.variant,
            "output_dir": logs.artifacts,
            "telemetry_file": logs.artifacts / self._telemetry.file,
            "config_dir": setup.config_dir,
            "model": setup.model or "",
        }
        return formats.fill_shell(self._profile.command, {name: str(value) for name, value in values.items()})
