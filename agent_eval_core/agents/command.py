"""The `cli` agent: any program, started from a command with placeholders."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, ValidationError

from agent_eval_core import trees
from agent_eval_core.agents.base import Agent, Invocation
from agent_eval_core.agents.command_line import CommandLine
from agent_eval_core.agents.events import event_line
from agent_eval_core.agents.streams import read_events
from agent_eval_core.config import documents
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.config.fields import Block
from agent_eval_core.errors import Problem, UsageError, did_you_mean, near_miss
from agent_eval_core.processes.command import Command
from agent_eval_core.records import AgentResult

_OUTPUT_DIR = "output"
_METRICS_FILE = f"{_OUTPUT_DIR}/metrics.json"


class _Metrics(Block):
    token_usage: dict[str, NonNegativeInt] | None = None
    cost_usd: NonNegativeFloat | None = None
    num_turns: NonNegativeInt | None = None
    model: str | None = None
    per_model_usage: dict[str, dict[str, NonNegativeInt | NonNegativeFloat]] | None = None
    per_model_turns: dict[str, NonNegativeInt] | None = None


class CommandAgent(Agent):
    needs_model = False
    needs_prompt = False
    output_dirs = (_OUTPUT_DIR,)
    own_paths = (_METRICS_FILE,)

    @cached_property
    def _command(self) -> CommandLine:
        return CommandLine(self.setup.runner.command or [])

    @cached_property
    def _caller_env(self) -> dict[str, str]:
        return dict(os.environ)

    @cached_property
    def _fixed_values(self) -> dict[str, str]:
        setup = self.setup
        return {
            **{name: "" for name, is_optional in self._command.placeholders().items() if is_optional},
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
        optional = self._command.placeholders()
        fixed = {
            name: value for name, value in self._fixed_values.items() if not (optional.get(name) and name in given)
        }
        return {**given, **fixed, "args": text, "workspace": workspace, "output_dir": f"{workspace}/{_OUTPUT_DIR}"}

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterator[Problem]:
        key = f"{self.setup.key}.command"
        try:
            if not self._command.words:
                raise UsageError("is needed by the cli runner")
        except UsageError as error:
            yield Problem(str(error), key)
            return
        yield from self._check_placeholders(inputs, key)
        for name in ("permission_mode", "settings", "plugin_dirs"):
            if getattr(self.setup.runner, name):
                yield Problem("has no effect on a cli agent", f"{self.setup.key}.{name}", is_warning=True)
        if self.setup.permissions.deny:
            yield Problem("is not enforced for a cli agent", "permissions.deny", is_warning=True)

    def _check_placeholders(self, inputs: Mapping[str, Mapping[str, Any]], key: str) -> Iterator[Problem]:
        built_in = self._values({}, "", "")
        known = {*built_in, *(str(name) for fields in inputs.values() for name in fields)}
        used = self._command.placeholders()
        if "model" in used and not used["model"] and not self.setup.model:
            yield Problem("uses {model}, but there is none: set models.skill or pass --model", key)
        for name in used.keys() - known if inputs else ():
            if near_miss(name, known):
                yield Problem(f"unknown placeholder {{{name}}}{did_you_mean(name, known)}", key)
            else:
                yield Problem(f"{{{name}}} is no known placeholder, and stays as written", key, is_warning=True)
        for case, fields in inputs.items():
            for name in sorted((used.keys() & known) - built_in.keys() - set(map(str, fields))):
                yield Problem(f"the input has no {name!r}; write {{{name}?}} if it is optional", key, case=case)

    def check_call(self, text: str, fields: Mapping[str, Any]) -> None:
        if any(
            "\0" in word or len(os.fsencode(word)) >= 2**17
            for word in self._command.fill(self._values(fields, text, "."))
        ):
            raise UsageError("an argument would hold a NUL or exceed 128 KB; have the agent read input.yaml instead")

    def version(self) -> str:
        key = f"{self.setup.key}.command"
        for word, filled in zip(self._command.words[:2], self._command.fill(self._fixed_values), strict=False):
            if (
                word.startswith(("{config_dir}/", "{project_root}/"))
                and "{" not in filled
                and not os.path.exists(filled)
            ):
                raise UsageError(Problem(f"{filled} does not exist", key))
        program = self._command.fill(self._fixed_values)[0]
        search_path = resolve_env(self.setup.runner.env, os.environ).get("PATH")
        is_in_workspace = "{" in program or ("/" in program and not os.path.isabs(program))
        if not is_in_workspace and not shutil.which(program, path=search_path):
            raise UsageError(Problem(f"{program!r} is not installed, or is not executable", key))
        return ""

    def sources(self) -> Iterable[Path]:
        paths = map(Path, self._command.fill(self._fixed_values))
        folders = (self.setup.project_root, self.setup.config_dir)
        return [path for path in paths if any(map(path.is_relative_to, folders)) and os.path.isfile(path)]

    def run(self, invocation: Invocation) -> AgentResult:
        workspace, logs = str(invocation.workspace), invocation.logs
        exit = invocation.warden.run(
            Command(
                self._command.fill(self._values(invocation.fields, invocation.text, workspace)),
                cwd=workspace,
                env={**self._caller_env, "PWD": workspace, **invocation.env},
                timeout=self.setup.timeout,
                stdout=str(logs.stdout),
                stderr=str(logs.stderr),
            )
        )
        if exit.ending != "not_started" and (events := read_events(logs.stdout)):
            with open(logs.events, "w", encoding="utf-8") as file:
                file.writelines(map(event_line, events))
        return self.result_of(exit, **(_read_metrics(invocation.workspace) if exit.ending == "exited" else {}))


def _read_metrics(workspace: Path) -> dict[str, Any]:
    """A field that makes no sense is unknown; it does not fail the trial."""
    path = workspace / _METRICS_FILE
    if not trees.is_direct(workspace, _METRICS_FILE) or not path.is_file():
        return {}
    try:
        data = documents.load(path)
    except UsageError:
        return {}
    try:
        return vars(_Metrics.model_validate(data))
    except ValidationError as error:
        faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
        return vars(_Metrics.model_validate({name: data[name] for name in data.keys() - faulty})) if faulty else {}
