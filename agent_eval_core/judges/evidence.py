"""What a trial left in the run directory, and the `outputs` record that judges see of it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import yaml

from agent_eval_core import trees
from agent_eval_core.agents.events import Event, conversation, is_root, shortened
from agent_eval_core.config import documents
from agent_eval_core.config.case_files import ANNOTATION_FILES, INPUT_FILES, files_named_by
from agent_eval_core.judges.lazy import Lazy, LazyDict
from agent_eval_core.redaction import reveal
from agent_eval_core.store import layout

METRICS = ("exit_code", "duration_s", "token_usage", "cost_usd", "num_turns")
TASK_KEYS = ("patch", "diff", "error", "validation", "hard_checks")


@dataclass(frozen=True, kw_only=True)
class View:
    """The parts of the config that decide what is stored of a trial, and which keys its record has."""

    paths: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    stdout: bool = True
    stderr: bool = True
    events: bool = True
    metrics: bool = True

    @property
    def knows_tool_calls(self) -> bool:
        """With no trace to find them in, an empty list would claim that the agent made none."""
        return self.events or self.stdout or not self.tools


class Evidence:
    """Nothing is read until a judge asks for it."""

    def __init__(
        self, run: str, trial_id: str, case_id: str, view: View, secrets: Mapping[str, str], *, reveals: bool = True
    ) -> None:
        """Unless it `reveals`, the `secrets` are put back only into the input and the annotations."""
        self.folder = f"{run}/{layout.CASES}/{trial_id}"
        self._dataset = f"{run}/{layout.DATASET}"
        self._case_id, self._view = case_id, view
        self._document_secrets, self._secrets = secrets, secrets if reveals else {}
        self._contents: dict[str, str] = {}

    def outputs(self, step: str | None = None) -> LazyDict:
        """A new record each time, so that no judge can change what the next one sees."""
        view = self._view
        record = LazyDict(
            files=Lazy(self._files),
            case_dir=self.folder,
            annotations=Lazy(self.annotations),
            inputs=Lazy(self._inputs),
            steps=Lazy(self._steps),
        )
        for name, path in self._first_files.items():
            record |= {f"{name}_content": Lazy(partial(self._text, path)), f"{name}_file": path}
        for key, named in self._annotation_files.items():
            record[f"annotation_{key}_content"] = Lazy(partial(self._text, str(named)))
        if layout.MODIFIED in self._names:
            record["modified_files"] = Lazy(self._modified_files)
        if layout.HOOK_OUTPUTS in self._names:
            record["hook_outputs"] = Lazy(partial(self._document, self.folder, (layout.HOOK_OUTPUTS,)))
        if layout.PATCH in self._names:
            record |= {name: Lazy(partial(self._task_result, name)) for name in TASK_KEYS}
        if view.knows_tool_calls:
            record["tool_calls"] = Lazy(partial(self._tool_calls, step))
        for key, name in (("stdout", layout.STDOUT), ("stderr", layout.STDERR)):
            if getattr(view, key) and (log := self._log(name, step)):
                record[key] = Lazy(partial(self._text, log))
        record |= self._trace(step)
        return record

    def excerpt(self, name: str, longest: int) -> str:
        """The start of a stored file, as it is stored. A file that is missing or binary gives nothing."""
        with suppress(FileNotFoundError), open(f"{self.folder}/{name}", encoding="utf-8-sig", errors="replace") as file:
            text = file.read(longest + 1)
            return "" if "\0" in text else shortened(text, longest)
        return ""

    def annotations(self) -> dict[str, Any]:
        annotations: dict[str, Any] = documents.plain(self._annotations)
        return annotations

    def annotations_as_written(self) -> dict[str, Any]:
        """For prompts, where `1.10` must not become 1.1."""
        return self._document(f"{self._dataset}/{self._case_id}", ANNOTATION_FILES, as_written=True) or {}

    def events(self, step: str | None = None) -> list[Event]:
        if path := self._log(layout.EVENTS, step):
            content = self._bytes(path, is_json=True)
        else:
            content = reveal(_events_in(self._log(layout.STDOUT, step)), self._secrets, is_json=True)
        events: list[Event] = json.loads(content)
        return events

    def _log(self, name: str, step: str | None) -> str | None:
        if step is None:
            return f"{self.folder}/{name}" if name in self._names else None
        return path if os.path.exists(path := f"{self.folder}/{layout.STEPS}/{step}/{name}") else None

    def _trace(self, step: str | None) -> dict[str, Lazy]:
        """The keys that each step has for itself."""
        trace = {"conversation": Lazy(partial(self._conversation, step))}
        if self._view.events:
            trace["events"] = Lazy(partial(self.events, step))
        if self._view.metrics:
            trace |= {name: Lazy(partial(self._metric, name, step)) for name in METRICS}
        return trace

    def _steps(self) -> dict[str, LazyDict]:
        return {step: LazyDict(self._trace(step)) for step in self._json(layout.RESULT).get("steps") or ()}

    @cached_property
    def _names(self) -> set[str]:
        return set(os.listdir(self.folder))

    @cached_property
    def _annotations(self) -> Any:
        return self._document(f"{self._dataset}/{self._case_id}", ANNOTATION_FILES) or {}

    @cached_property
    def _annotation_files(self) -> dict[str, Path]:
        if not self._annotations:
            return {}
        return files_named_by(self._annotations, Path(self._dataset, self._case_id), Path(self._dataset))

    @cached_property
    def _first_files(self) -> dict[str, str]:
        """The usage report of a `cli` agent comes last: it is not the answer."""
        firsts = {}
        for path in self._view.paths:
            files = [entry for entry in trees.entries(f"{self.folder}/{path}") if entry.is_file()]
            if files:
                firsts[os.path.basename(path)] = min(files, key=lambda entry: entry.name == "metrics.json").path
            elif os.path.isfile(within_another := f"{self.folder}/{path}"):
                firsts[os.path.basename(path)] = within_another
        return firsts

    def _stored(self, *folders: str) -> Iterator[tuple[str, str]]:
        for folder in folders:
            yield from ((f"{folder}/{name}", path) for name, path in trees.files_under(f"{self.folder}/{folder}"))

    def _files(self) -> LazyDict:
        stored = self._stored(*self._view.paths, layout.MODIFIED)
        return _Files({name: Lazy(partial(self._file, path)) for name, path in stored})

    def _modified_files(self) -> LazyDict:
        stored = trees.files_under(f"{self.folder}/{layout.MODIFIED}")
        return LazyDict({name: Lazy(partial(self._text, path)) for name, path in stored})

    def _file(self, path: str) -> str | dict[str, Any]:
        text = self._text(path)
        return {"_binary": True, "path": path, "name": os.path.basename(path)} if "\0" in text else text

    def _bytes(self, path: str, *, is_json: bool = False) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return reveal(file.read(), self._secrets, is_json=is_json)

    def _text(self, path: str) -> str:
        if path not in self._contents:
            self._contents[path] = self._bytes(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return self._contents[path]

    def _json(self, name: str) -> Any:
        return json.loads(self._bytes(f"{self.folder}/{name}", is_json=True))

    def _document(self, folder: str, names: tuple[str, ...], *, as_written: bool = False) -> Any:
        for name in names:
            if os.path.exists(path := f"{folder}/{name}"):
                content = reveal(Path(path).read_bytes(), self._document_secrets, is_json=name.endswith(".json"))
                return documents.parse(content, Path(path), as_written=as_written)
        return None

    def _metric(self, name: str, step: str | None) -> Any:
        result = self._json(layout.RESULT)
        return ((result.get("steps") or {}).get(step, {}) if step else result.get("batch_totals") or result).get(name)

    def _task_result(self, name: str) -> Any:
        if name == "patch":
            return self._text(f"{self.folder}/{layout.PATCH}")
        value = self._json(layout.RESULT).get(name)
        return value or [] if name == "hard_checks" else value

    def _inputs(self) -> str:
        given = self._document(self.folder, INPUT_FILES, as_written=True) or {}
        if not isinstance(given, dict):
            return _as_text(given)
        return "\n\n".join(f"**{key}**: {_as_text(value)}" for key, value in given.items())

    def _tool_calls(self, step: str | None) -> list[dict[str, Any]]:
        events = filter(is_root, self.events(step)) if self._view.tools else ()
        calls = (call for event in events for call in event.get("tools", ()))
        wanted = (call for call in calls if any(tool in call["name"] for tool in self._view.tools))
        return [{"name": call["name"], "input": call["input"]} for call in wanted]

    def _conversation(self, step: str | None) -> str:
        if path := self._log(layout.CONVERSATION, step):
            return self._text(path)
        if events := self.events(step):
            return conversation(events)
        return self._text(path) if (path := self._log(layout.STDOUT, step)) else ""


def _events_in(stdout: str | None) -> bytes:
    from agent_eval_core.agents.streams import read_events

    return json.dumps(list((stdout and read_events(Path(stdout))) or ())).encode()


class _Files(LazyDict):
    """The format lists a single-file output `r.md` as `r.md/r.md`. It answers to its plain name too."""

    def __missing__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return self[f"{key}/{os.path.basename(key)}"]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or super().__contains__(f"{key}/{os.path.basename(str(key))}")


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n" + yaml.safe_dump(documents.plain(value), sort_keys=False, allow_unicode=True).rstrip()
    return "" if value is None else str(value).strip()
