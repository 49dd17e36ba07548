"""Knows which keys a suite's judges can find in `outputs`, and says why another is never there."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from agent_eval_core.config.case import Case
from agent_eval_core.config.case_files import files_named_by
from agent_eval_core.config.documents import respellings
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import did_you_mean, near_miss
from agent_eval_core.judges.evidence import METRICS, TASK_KEYS
from agent_eval_core.lint.reads import Read
from agent_eval_core.store.layout import MODIFIED

_SWITCHES = {"stdout": "stdout", "stderr": "stderr", "events": "events", **dict.fromkeys(METRICS, "metrics")}
_FIXED_KEYS = (
    *("files", "modified_files", "annotations", "inputs", "conversation", "tool_calls", "case_dir", "steps"),
    *("hook_outputs", *_SWITCHES),
)
_ADVICE = {
    "metrics": f"read {', '.join(METRICS)} from outputs itself",
    "input": "'inputs' has the case's input, as text",
    "output": "the agent's work is in 'files' and 'conversation'",
    "case_id": "'case_dir' ends in the trial's id",
    "permission_denials": "they are in the run_result.json in 'case_dir'",
}


class Record:
    def __init__(self, config: EvalConfig, dataset: Path, cases: Sequence[Case], *, has_tasks: bool) -> None:
        """`cases` is the whole dataset, or empty if that is not known."""
        self._config, self._dataset, self._cases, self._has_tasks = config, dataset, cases, has_tasks

    def fault(self, read: Read) -> str | None:
        if read.record == "annotations":
            return self._annotation_fault(read)
        if read.record == "files":
            return self._file_fault(read.key)
        if read.record == "inputs":
            return f"outputs['inputs'] is one text, so it has no key {read.key!r}"
        fault = self.key_fault(read.key)
        return fault and f"outputs[{read.key!r}] {fault}"

    def respelling(self, read: Read) -> str | None:
        """Python code gets `1.10` as 1.1 and `no` as False, which equal no text that an agent writes."""
        for case in self._cases if read.record == "annotations" else ():
            if advice := next(respellings(case.annotations_as_written.get(read.key)), None):
                return f"in the annotation {read.key!r} of case {case.id}, {advice}"
        return None

    def key_fault(self, key: str) -> str | None:
        config = self._config
        if key in _SWITCHES and not getattr(config.traces, _SWITCHES[key]):
            return f"is never set, because traces.{_SWITCHES[key]} is off"
        if key == "conversation" and config.runner.type == "cli" and not config.traces.stdout:
            return "is empty unless the command prints an event stream, because traces.stdout is off"
        if key == "tool_calls" and not any(output.tool for output in config.outputs):
            return "is always empty, because no entry of outputs names a tool; 'events' has every call"
        if key == "steps" and not config.execution.steps:
            return "is always empty, because there are no execution.steps"
        if key == "hook_outputs" and not any(hooks for _, hooks in config.hooks):
            return "is never set, because there are no hooks"
        if key in TASK_KEYS:
            return None if self._has_tasks else "is never set, because the config has neither repo nor evaluation"
        return None if key in self._keys else self._unknown_key_fault(key)

    def _unknown_key_fault(self, key: str) -> str | None:
        if match := re.fullmatch(r"annotation_(.+)_content", key):
            is_set = not self._cases or any(self._names_a_file(case, match[1]) for case in self._cases)
            return None if is_set else f"is never set: in no case does the annotation {match[1]!r} name a file"
        if key in _ADVICE:
            return f"is never set; {_ADVICE[key]}"
        if match := re.fullmatch(r"(.+)(_content|_file)", key):
            alike = [known for known in self._keys if known.endswith(match[2])]
            return f"is never set: no output path ends in {match[1]!r}{did_you_mean(key, alike or ['modified_files'])}"
        return f"is never set{did_you_mean(key, self._keys)}"

    def _annotation_fault(self, read: Read) -> str | None:
        known = self._annotation_keys
        if not self._cases or read.key in known or (read.is_optional and not near_miss(read.key, known)):
            return None
        return f"no case has the annotation {read.key!r}{did_you_mean(read.key, known)}"

    def _file_fault(self, path: str) -> str | None:
        folders = [*self._config.output_paths, MODIFIED]
        if any(f"{path}/".startswith(f"{folder}/") for folder in folders):
            return None
        return f"outputs['files'] never has {path!r}: its keys start with {' or '.join(f'{x}/' for x in folders)}"

    def _names_a_file(self, case: Case, key: str) -> bool:
        return key in map(str, files_named_by(case.annotations, case.folder, self._dataset))

    @cached_property
    def _keys(self) -> list[str]:
        names = map(os.path.basename, self._config.output_paths)
        return [*_FIXED_KEYS, *(f"{name}_{kind}" for name in names for kind in ("content", "file"))]

    @cached_property
    def _annotation_keys(self) -> set[str]:
        return {str(key) for case in self._cases for key in case.annotations}
