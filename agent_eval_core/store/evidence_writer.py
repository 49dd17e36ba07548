"""Copies what a trial left into the run directory, without the caller's credentials."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.events import conversation
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.judges.evidence import View
from agent_eval_core.records import TrialResult, Usage
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import write_atomically


class EvidenceWriter:
    def __init__(self, folder: str, view: View, redactor: Redactor) -> None:
        self._folder, self._view, self._redactor = folder, view, redactor.fresh()
        self._collected: dict[str, int] = {}
        self._folders = {folder}
        os.makedirs(folder)

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with open(self._place(name), "wb") as file:
                file.write(self._redactor.data(content))

    def store_outputs(self, workspace: Path) -> None:
        for path in self._view.paths:
            if trees.is_direct(workspace, path):
                source = f"{workspace}/{path}"
                is_file = os.path.isfile(source)
                self._store(path, [(os.path.basename(path), source)] if is_file else trees.files_under(source))

    def store_edits(self, workspace: Path, changed: Iterable[str]) -> None:
        self._store(layout.MODIFIED, ((name, f"{workspace}/{name}") for name in changed))

    def store_logs(self, logs: Logs) -> None:
        view = self._view
        written = {entry.name: entry.path for entry in trees.entries(logs.folder) if entry.stat().st_size}
        for name, is_wanted in ((layout.STDOUT, view.stdout), (layout.STDERR, view.stderr)):
            if is_wanted and name in written:
                self._redactor.copy(written[name], self._place(name))
        events = written.get(logs.events.name)
        if view.events:
            self._store_events(events)
            for name, source in trees.files_under(logs.subagents) if layout.SUBAGENTS in written else ():
                self._redactor.copy(source, self._place(f"{layout.SUBAGENTS}/{name}"))
        elif events and not view.stdout:
            self.write({layout.CONVERSATION: conversation(read_objects(logs.events)).encode()})

    def finish(self, result: TrialResult) -> TrialResult:
        """Writes the file that marks the folder as whole."""
        free_text = ("error", "permission_denials", "model", "deleted_files")
        cleaned = {name: self._redactor.value(value) for name in free_text if (value := getattr(result, name))}
        dropped = {} if self._view.metrics else dict.fromkeys((*Usage.model_fields, "duration_s"))
        result = result.changed(**cleaned, **dropped, collected=self._collected, redacted=sorted(self._redactor.found))
        write_atomically(f"{self._folder}/{layout.RESULT}", result.model_dump_json(indent=2))
        return result

    def _store(self, folder: str, files: Iterable[tuple[str, str]]) -> None:
        for name, source in files:
            self._redactor.copy(source, self._place(f"{folder}/{self._redactor.text(name)}"))
            self._collected[folder] = self._collected.get(folder, 0) + 1

    def _store_events(self, source: str | None) -> None:
        """A JSON array with one event on each line."""
        with open(self._place(layout.EVENTS), "wb") as stored:
            stored.write(b"[")
            if source:
                with open(source, "rb") as lines:
                    for number, line in enumerate(lines):
                        stored.write((b",\n" if number else b"\n") + self._redactor.data(line.rstrip(b"\n")))
            stored.write(b"\n]\n")

    def _place(self, name: str) -> str:
        path = f"{self._folder}/{name}"
        if (parent := path.rpartition("/")[0]) not in self._folders:
            os.makedirs(parent, exist_ok=True)
            self._folders.add(parent)
        return path
