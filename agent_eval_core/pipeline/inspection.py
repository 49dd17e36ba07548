"""After the agent, in a task's workspace: the patch, then validation, then the hard checks."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.config.experiments import Validation
from agent_eval_core.config.tasks import ExpectedOutcome, Task
from agent_eval_core.judges import hard_checks
from agent_eval_core.processes.command import Command
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import CommandResult, Outcome, TrialResult
from agent_eval_core.store import layout
from agent_eval_core.store.evidence_writer import EvidenceWriter
from agent_eval_core.workspaces.git import without_repository
from agent_eval_core.workspaces.task_workspace import TaskWorkspace

_TAIL_CHARACTERS = 2000
_TAIL_BYTES = 4 * _TAIL_CHARACTERS


class _NotRun(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Inspection:
    workspace: TaskWorkspace
    warden: Warden
    logs: Logs
    evidence: EvidenceWriter
    env: Mapping[str, str]

    def of(self, task: Task, validation: Validation, result: TrialResult) -> TrialResult:
        """What the commands write is not the agent's work, so the patch comes first."""
        result = self._with_patch(result)
        if result.outcome is Outcome.UNMEASURED:
            return result
        try:
            commands = enumerate(validation.commands)
            ran = [self._run(each, validation.timeout_seconds, layout.VALIDATION_LOG, n)[0] for n, each in commands]
            result = result.changed(validation=ran, has_soft_payload=bool(task.soft))
            if not (hard := task.hard):
                return result
            expected = task.expected_outcome or ExpectedOutcome()
            checks = list(hard_checks.file_checks(hard, expected, result, self.workspace.path))
            for number, check in enumerate(hard.command_checks):
                ended = self._run(check.command, check.timeout_seconds, layout.CHECK_LOG, number)
                checks.append(hard_checks.command_check(check, *ended))
            return result.changed(hard_checks=checks)
        except _NotRun as error:
            return result.changed(outcome=Outcome.UNMEASURED, error=str(error), validation=[], has_soft_payload=False)

    def _with_patch(self, result: TrialResult) -> TrialResult:
        root, patch = self.workspace.path, self.logs.folder / layout.PATCH
        diff = self.workspace.write_patch(patch)
        self.evidence.store_file(layout.PATCH, patch)
        self.logs.prompt.touch()
        self.evidence.store_file(layout.PROMPT, self.logs.prompt)
        deleted = [
            name for name in diff.touched_paths if not trees.is_direct(root, name) and not os.path.islink(root / name)
        ]
        edited = (name for name in diff.touched_paths if trees.is_direct(root, name) and os.path.isfile(root / name))
        self.evidence.store_edits(root, (name for name in edited if not self.workspace.is_output(name)))
        return result.changed(diff=diff, deleted_files=deleted)

    def _run(self, script: str, seconds: float | None, log_name: str, number: int) -> tuple[CommandResult, list[Path]]:
        logs = [self.logs.folder / log_name.format(index=number, stream=stream) for stream in ("stdout", "stderr")]
        folder = str(self.workspace.path)
        env = {**without_repository(self.env), "PWD": folder}
        command = Command(
            ["/bin/sh", "-c", script], folder, env, seconds or math.inf, stdout=str(logs[0]), stderr=str(logs[1])
        )
        exit = self.warden.run(command)
        if exit.ending not in ("exited", "timed_out"):
            raise _NotRun(f"a check could not start: {exit.error}" if exit.error else "interrupted")
        # From the stored copy: redaction would not recognise the second half of a secret.
        stdout, stderr = (
            trees.tail(self.evidence.store_file(log.name, log), _TAIL_BYTES)[-_TAIL_CHARACTERS:] for log in logs
        )
        is_late = exit.ending == "timed_out"
        ending = {"exit_code": None if is_late else exit.code, "timeout": is_late}
        return CommandResult(
            command=script, duration_seconds=round(exit.seconds, 3), stdout=stdout, stderr=stderr, **ending
        ), logs
