"""Copies what a trial left into the run directory, without the caller's credentials."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.events import conversation
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.config import documents
from agent_eval_core.judges.evidence import View
from agent_eval_core.records import AgentResult, TrialResult, Usage
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import write_atomically

_R = TypeVar("_R", bound=AgentResult)


class EvidenceWriter:
    def __init__(self, folder: str, view: View, redactor: Redactor) -> None:
        self._folder, self._view, self._redactor = folder, view, redactor.fresh()
        self._collected: dict[str, int] = {}
        self._folders = {folder}
        self._names: set[str] = set()
        os.makedirs(folder, exist_ok=True)

    def redact_with(self, extended: Redactor) -> None:
        """From now on. What was found so far still counts."""
        if extended.secrets is not self._redactor.secrets:
            found, self._redactor = self._redactor.found, extended.fresh()
            self._redactor.found = found

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with open(self._place(name), "wb") as file:
                file.write(self._redactor.data(content))

    def store_files(self, folder: str, files: Iterable[tuple[str, str]]) -> None:
        for name, source in files:
            self._redactor.copy(source, self._place(f"{folder}/{self._redactor.text(name)}"))
            self._collected[folder] = self._collected.get(folder, 0) + 1

    def store_file(self, name: str, source: Path) -> Path:
        self._redactor.copy(source, stored := self._place(name))
        return Path(stored)

    def store_artifacts(self, source: Path, folder: Path) -> None:
        trees.remove(folder)
        for name, file in () if source.is_symlink() else trees.files_under(source):
            (stored := folder / self._redactor.text(name)).parent.mkdir(parents=True, exist_ok=True)
            self._redactor.copy(file, stored)

    def store_edits(self, workspace: Path, changed: Iterable[str]) -> None:
        self.store_files(layout.MODIFIED, ((name, f"{workspace}/{name}") for name in changed))

    def store_hook_data(self, data: Mapping[str, Any]) -> None:
        if data:
            self.write({layout.HOOK_OUTPUTS: documents.dump(self._redactor.value(data), layout.HOOK_OUTPUTS)})

    def store_logs(self, logs: Logs, step: str | None = None) -> None:
        view, under = self._view, f"{layout.STEPS}/{step}/" if step else ""
        written = {entry.name: entry.path for entry in trees.entries(logs.folder) if entry.stat().st_size}
        for name, is_wanted in ((layout.STDOUT, view.stdout), (layout.STDERR, view.stderr)):
            if is_wanted and name in written:
                self._redactor.copy(written[name], self._place(under + name))
        has_events = logs.events.name in written
        if view.events:
            with open(logs.events, "rb") if has_events else nullcontext(()) as lines:
                self.store_events(lines, under)
            for name, source in trees.files_under(logs.subagents) if layout.SUBAGENTS in written else ():
                self._redactor.copy(source, self._place(f"{under}{layout.SUBAGENTS}/{name}"))
        elif has_events and not view.stdout:
            self.write({under + layout.CONVERSATION: conversation(read_objects(logs.events)).encode()})

    def store_events(self, lines: Iterable[bytes], under: str = "") -> None:
        """A JSON array with one event on each line."""
        with open(self._place(under + layout.EVENTS), "wb") as stored:
            stored.write(b"[")
            for number, line in enumerate(lines):
                stored.write((b",\n" if number else b"\n") + self._redactor.data(line.rstrip(b"\n")))
            stored.write(b"\n]\n")

    def link_to(self, folder: str, names: Iterable[str]) -> None:
        """For the files of `folder` that it has none of itself."""
        for name in names:
            if os.path.exists(f"{folder}/{name}") and not os.path.lexists(link := f"{self._folder}/{name}"):
                os.symlink(os.path.relpath(f"{folder}/{name}", self._folder), link)
                self._names.add(name)

    def finish(self, result: TrialResult) -> TrialResult:
        """Writes the file that marks the folder as whole."""
        steps = result.steps and {name: self._storable(step) for name, step in result.steps.items()}
        result = self._storable(result).changed(steps=steps, deleted_files=self._redactor.value(result.deleted_files))
        if result.diff:
            found = self._redactor.value(result.model_dump(include={"diff", "validation", "hard_checks", "telemetry"}))
            result = TrialResult(**{**vars(result), **found})
        result = result.changed(
            collected=self._collected,
            logs=[name for name in (layout.STDOUT, layout.STDERR) if name in self._names],
            redacted=sorted({*result.redacted, *self._redactor.found}),
        )
        write_atomically(f"{self._folder}/{layout.RESULT}", result.model_dump_json(indent=2))
        return result

    def _storable(self, result: _R) -> _R:
        free_text = ("error", "permission_denials", "model", "notes")
        cleaned = {name: self._redactor.value(value) for name in free_text if (value := getattr(result, name))}
        dropped = {} if self._view.metrics else dict.fromkeys((*Usage.model_fields, "duration_s"))
        return result.changed(**cleaned, **dropped)

    def _place(self, name: str) -> str:
        self._names.add(name)
        path = f"{self._folder}/{name}"
        if (parent := path.rpartition("/")[0]) not in self._folders:
            os.makedirs(parent, exist_ok=True)
            self._folders.add(parent)
        return path
