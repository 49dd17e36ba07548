"""The `cli` agent: any program, started from a command with placeholders."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.agents.base import Agent, Invocation
from agent_eval_core.agents.command_line import CommandLine, check_arguments
from agent_eval_core.agents.command_metrics import METRICS_FILE, OUTPUT_DIR, read_metrics
from agent_eval_core.agents.streams import log_events
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.config.templates import PLACEHOLDER
from agent_eval_core.errors import Problem, UsageError, near_miss
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.records import AgentResult
from agent_eval_core.workspaces.git import without_repository
from agent_eval_core.workspaces.project_files import usual_entries

_SHELL_OPERATORS = {"|", "||", "&&", ">", ">>", "<", "2>&1"}
_PROJECT_PATH = re.compile(r"\{(config_dir|project_root)\}\"?(/[\w./@+-]+)")


class CommandAgent(Agent):
    needs_model = False
    needs_prompt = False
    runs_in_repository = True
    output_dirs = (OUTPUT_DIR,)
    own_paths = (METRICS_FILE,)

    @cached_property
    def _command(self) -> CommandLine:
        """It has no words if it cannot be split, which `check` reports once."""
        try:
            return CommandLine(self.setup.runner.command or [])
        except UsageError:
            return CommandLine([])

    @cached_property
    def _caller_env(self) -> dict[str, str]:
        return without_repository(os.environ)

    @cached_property
    def _fixed_values(self) -> dict[str, str]:
        setup = self.setup
        return {
            "agent": setup.skill or "",
            "config_dir": str(setup.config_dir),
            "project_root": str(setup.project_root),
            "model": setup.model or "",
            "subagent_model": setup.subagent_model or "",
            "timeout": f"{setup.timeout:.15g}",
            "max_budget_usd": str(float(setup.max_budget_usd)),
            "effort": setup.runner.effort or "",
            "system_prompt": setup.runner.system_prompt or "",
        }

    def _values(self, fields: Mapping[str, Any], text: str, workspace: str) -> dict[str, str]:
        given = {str(name): "" if value is None else str(value) for name, value in fields.items()}
        optional = {name: "" for name, is_optional in self._command.placeholders().items() if is_optional}
        paths = {"workspace": workspace, "output_dir": f"{workspace}/{OUTPUT_DIR}"}
        return {**optional, **given, **self._fixed_values, **paths, "args": text}

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        key = f"{self.setup.key}.command"
        try:
            if not CommandLine(self.setup.runner.command or []).words:
                raise UsageError("is needed by the cli runner")
        except UsageError as error:
            yield Problem(str(error), key)
            return
        yield from self._check_placeholders(inputs, key)
        yield from (Problem(doubt, key, is_warning=True) for doubt in self._doubts())
        for name in ("permission_mode", "settings", "plugin_dirs"):
            if getattr(self.setup.runner, name):
                yield Problem("has no effect on a cli agent", f"{self.setup.key}.{name}", is_warning=True)
        if self.setup.permissions.deny:
            yield Problem("is not enforced for a cli agent", "permissions.deny", is_warning=True)

    def _doubts(self) -> Iterator[str]:
        words, setup = self._command.words, self.setup
        if isinstance(setup.runner.command, str):
            for word in sorted(_SHELL_OPERATORS.intersection(words)):
                yield f"there is no shell, so {word} is passed as an argument; put the command inside sh -c '...'"
        copied = [Path(name) for name in usual_entries(setup.project_root)]
        for word in words[:2] if "/" in words[0] else words[1:2]:
            if os.path.isabs(word) or any(map(Path(word).is_relative_to, copied)):
                continue
            for name in ("config_dir", "project_root"):
                if os.path.isfile(f"{self._fixed_values[name]}/{word}"):
                    yield f"the project's {word} is not in the workspace; write {{{name}}}/{Path(word)}"
                    break

    def _check_placeholders(self, inputs: Mapping[str, Mapping[str, Any]], key: str) -> Iterator[Problem]:
        built_in = {*self._fixed_values, "args", "workspace", "output_dir"}
        known = {*built_in, *(str(name) for fields in inputs.values() for name in fields)}
        used = self._command.placeholders()
        if "model" in used and not used["model"] and not self.setup.model:
            yield Problem("uses {model}, but there is none: set models.skill or pass --model", key)
        for name in sorted(used.keys() - known) if inputs else ():
            if likely := near_miss(name, known):
                # An optional field may be missing from all the cases that were chosen.
                yield Problem(f"unknown placeholder {{{name}}}; did you mean {likely!r}?", key, is_warning=used[name])
            elif not used[name]:
                yield Problem(f"{{{name}}} is no known placeholder, and stays as written", key, is_warning=True)
        required = {name for name, is_optional in used.items() if not is_optional and name in known} - built_in
        for case, fields in inputs.items():
            for name in sorted(required - set(map(str, fields))):
                yield Problem(f"the input has no {name!r}; write {{{name}?}} if it is optional", key, case=case)

    def check_call(self, text: str, fields: Mapping[str, Any]) -> None:
        check_arguments(self._command.fill(self._values(fields, text, ".")))

    @cached_property
    def _fixed_words(self) -> list[str]:
        """The command as far as it is the same for every case."""
        return [
            PLACEHOLDER.sub(lambda match: self._fixed_values.get(match[1], match[0]), word)
            for word in self._command.words
        ]

    def version(self) -> str:
        key = f"{self.setup.key}.command"
        for index, (word, filled) in enumerate(zip(self._command.words[:2], self._fixed_words, strict=False)):
            if not self._fixed_values.keys() >= {name for name, _ in PLACEHOLDER.findall(word)}:
                continue
            if word.startswith(("{config_dir}/", "{project_root}/")) and not os.path.exists(filled):
                raise UsageError(Problem(f"{filled} does not exist", key))
            is_in_workspace = "/" in filled and not os.path.isabs(filled)
            search_path = resolve_env(self.setup.runner.env, os.environ).get("PATH")
            if index == 0 and not is_in_workspace and not shutil.which(filled, path=search_path):
                raise UsageError(Problem(f"{filled!r} is not installed, or is not executable", key))
        return ""

    def sources(self) -> Iterable[Path]:
        in_scripts = (match for word in self._command.words for match in _PROJECT_PATH.finditer(word))
        named = [*self._fixed_words, *(self._fixed_values[match[1]] + match[2] for match in in_scripts)]
        paths = dict.fromkeys(map(Path, named))
        folders = (self.setup.project_root, self.setup.config_dir)
        return [path for path in paths if any(map(path.is_relative_to, folders)) and os.path.isfile(path)]

    def run(self, invocation: Invocation) -> AgentResult:
        workspace, logs = str(invocation.workspace), invocation.logs
        try:
            words = self._command.fill(self._values(invocation.fields, invocation.text, workspace))
        except UsageError as error:  # the workspace's path was not known when the call was checked
            return self.result_of(Exit(ending="not_started", error=str(error)))
        earlier_report = trees.stamp(f"{workspace}/{METRICS_FILE}")
        exit = invocation.warden.run(
            Command(
                words,
                cwd=workspace,
                env={**self._caller_env, "PWD": workspace, **invocation.env},
                timeout=self.setup.timeout,
                stdout=str(logs.stdout),
                stderr=str(logs.stderr),
            )
        )
        log_events(logs.stdout, logs.events)
        has_reported = exit.ending == "exited" and trees.stamp(f"{workspace}/{METRICS_FILE}") != earlier_report
        metrics = read_metrics(invocation.workspace, invocation.notes.append) if has_reported else {}
        return self.result_of(exit, **metrics)
