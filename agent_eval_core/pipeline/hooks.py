"""Runs the config's shell hooks, and reads what they hand on."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.execution import Hook
from agent_eval_core.config.fields import Block, Data, Env
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.processes.warden import Warden
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory

_OUTPUT_FILES = (".hook-outputs.yaml", ".hook-outputs.json")
_CONDITION_SECONDS = 30
_GRACE_SECONDS = 5
_SECONDS_AFTER_INTERRUPT = 10


class HookFailed(Exception):
    pass


class _Outputs(Block):
    env: Env = {}
    data: Data = {}


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """The hooks, with what the phases so far have handed on."""

    file: ConfigFile
    run: Path
    redactors: dict[str | None, Redactor]
    """The run's, and by trial those that hooks handed further credentials. All copies of these hooks share it."""
    warn: Callable[[list[Problem]], None]
    variables: Mapping[str, str]
    label: str | None = None
    """The trial, in the names of the logs."""
    env: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, file: ConfigFile, run: RunDirectory, redactor: Redactor, warn: Callable[[list[Problem]], None]) -> Self:
        variables = {
            **os.environ,
            "EVAL_RUN_HEADER": f"x-eval-run-id: {run.manifest.run_id}",
            "AGENT_EVAL_WORKSPACE": str(run.path),
            "AGENT_EVAL_RUN_ID": run.manifest.run_id,
            "AGENT_EVAL_CONFIG": str(file.path),
            "AGENT_EVAL_PROJECT_ROOT": str(file.project_root),
            "AGENT_EVAL_MODEL": run.manifest.conditions[0].model or "",
        }
        return cls(file=file, run=run.path, redactors={None: redactor}, warn=warn, variables=variables)

    @property
    def redactor(self) -> Redactor:
        return self.redactor_of(self.label)

    def redactor_of(self, trial_id: str | None) -> Redactor:
        return self.redactors.get(trial_id) or self.redactors[None]

    def given(self, variables: Mapping[str, object], label: str | None = None) -> Self:
        added = {name: str(value) for name, value in variables.items()}
        return replace(self, variables={**self.variables, **added}, label=label or self.label)

    def before(self, phase: str, warden: Warden, cwd: Path, outputs_in: Path | None = None) -> Self:
        """Raises HookFailed. A step's phase is written `before_step:<id>`."""
        if not self._written(phase):
            return self
        with tempfile.TemporaryDirectory() as logs:
            try:
                self._run_phase(phase, warden, cwd, logs, is_clean_up=False)
            finally:
                try:
                    hooks = self._with_outputs(phase, outputs_in or cwd)
                finally:
                    self._store(logs)
        return hooks

    def after(self, phase: str, warden: Warden, cwd: Path) -> None:
        """These tidy up, so they all run, whatever has failed and even after an interrupt."""
        if self._written(phase):
            with tempfile.TemporaryDirectory() as logs:
                self._run_phase(phase, warden, cwd, logs, is_clean_up=True)
                self._store(logs)

    def _written(self, phase: str) -> list[Hook]:
        hooks: list[Hook] = getattr(self.file.config.hooks, phase.partition(":")[0])
        return hooks

    def _run_phase(self, phase: str, warden: Warden, cwd: Path, logs: str, *, is_clean_up: bool) -> None:
        for index, hook in enumerate(self._written(phase)):
            name = ".".join(filter(None, (phase, self.label, str(index), "log")))
            command = Command(
                ["bash", "-c", hook.command],
                cwd=str(cwd),
                env={**self.variables, **self.env, "PWD": str(cwd)},
                timeout=hook.timeout,
                stdout=f"{logs}/{name}",
                stderr=f"{logs}/{name}",
                grace=_GRACE_SECONDS,
                lingers=True,
            )
            if not (fault := _run_hook(hook, command, warden, is_clean_up=is_clean_up)):
                continue
            message = f"{fault}; see {layout.HOOKS}/{name}"
            if hook.on_failure == "fail" and not is_clean_up:
                raise HookFailed(f"a {phase} hook {message}")
            self.warn([Problem(message, f"hooks.{phase.partition(':')[0]}[{index}]", case=self.label, is_warning=True)])

    def _with_outputs(self, phase: str, folder: Path) -> Self:
        paths = [folder / name for name in _OUTPUT_FILES if os.path.lexists(folder / name)]
        try:
            outputs = _Outputs.model_validate((documents.load(paths[0], as_written=True) or {}) if paths else {})
        except (UsageError, ValidationError) as error:
            reason = (
                error.problems[0].message if isinstance(error, UsageError) else "must hold the mappings env and data"
            )
            raise HookFailed(f"a {phase} hook left a {paths[0].name} that {reason}") from None
        finally:
            for path in paths:
                trees.remove(path)
        env = {**self.env, **{name: value for name, value in outputs.env.items() if value is not None}}
        if secrets := Redactor.for_environment(env, self.file.literals()).secrets:
            self.redactors[self.label] = self.redactor.extended(secrets.items())
        return replace(self, env=env, data={**self.data, **outputs.data})

    def _store(self, logs: str) -> None:
        (self.run / layout.HOOKS).mkdir(exist_ok=True)
        others = () if self.label else self.redactors.values()  # the run's hooks can read every workspace
        redactor = self.redactor.extended(pair for each in others for pair in each.secrets.items()).fresh()
        for entry in trees.entries(logs):
            redactor.copy(entry.path, self.run / layout.HOOKS / entry.name)


def _run_hook(hook: Hook, command: Command, warden: Warden, *, is_clean_up: bool) -> str | None:
    """Returns what went wrong."""

    def run(script: str, timeout: float) -> Exit:
        is_late = is_clean_up and warden.interrupt.is_set()
        timeout = min(timeout, _SECONDS_AFTER_INTERRUPT) if is_late else timeout
        return warden.run(command._replace(argv=["bash", "-c", script], timeout=timeout), despite_interrupt=is_late)

    exit = run(hook.condition, _CONDITION_SECONDS) if hook.condition else Exit("exited", 0)
    if exit.ending == "exited":
        exit = Exit("exited", 0) if exit.code else run(hook.command, hook.timeout)
    faults = {
        "timed_out": f"timed out after {exit.seconds:.0f} s",
        "not_started": f"could not start: {exit.error}",
        "interrupted": "was interrupted",
    }
    return faults.get(exit.ending) or (f"failed with exit code {exit.code}" if exit.code else None)
