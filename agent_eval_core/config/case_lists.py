"""Datasets that are one file: context-eval's tasks, a skill's `evals.json`, and trigger sets."""

import os
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.case import Case
from agent_eval_core.config.entries import checked, task_in
from agent_eval_core.config.fields import Block, SafePath, Text, Words, one_segment
from agent_eval_core.config.tasks import Task
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.store.location import folder_label, slug

Kind = Literal["tasks", "evals", "triggers"]
_Entry = dict[str, Any]
_LONGEST_QUERY_IN_ID = 40


class _Prompted(Block):
    id: Words
    prompt: Words


class _Eval(_Prompted):
    expected_output: Text = ""
    files: list[SafePath] = []
    expectations: list[Words] = []
    assertions: list[Words] = []


class _Trigger(Block):
    query: Words
    should_trigger: bool = Field(strict=True)


class _Parts(NamedTuple):
    input: _Entry
    annotations: _Entry
    task: Task | None = None
    files: dict[str, str] = {}


class CaseList(NamedTuple):
    path: Path
    kind: Kind
    entries: dict[str, tuple[str, _Entry]]
    """By case, its key in the file and what stands there."""

    def case(self, name: str) -> Case:
        key, entry = self.entries[name]
        parts = _READERS[self.kind](entry, self.path, key)
        annotations = documents.plain(parts.annotations)
        given = [repr(parts.input), {place: hash_file(source) for place, source in parts.files.items()}]
        return Case(
            id=name,
            label=folder_label(name),
            folder=self.path.parent,
            is_listed=True,
            input_name="input.yaml",
            input_content=documents.dump(parts.input, "input.yaml"),
            input=parts.input,
            annotations_as_written=parts.annotations,
            task=parts.task,
            workspace_files=parts.files,
            judged_with=(),
            answer_key=(self.path,),
            input_hash=hash_value([given, parts.task and {**annotations, **parts.task.model_dump()}]),
            answers_hash=hash_value(annotations),
        )


def kind_of(data: Any) -> Kind | None:
    if isinstance(data, list):
        return "triggers" if any(isinstance(entry, dict) and "query" in entry for entry in data) else None
    kinds: tuple[Kind, ...] = ("tasks", "evals")
    return next((kind for kind in kinds if isinstance(data, dict) and isinstance(data.get(kind), list)), None)


def read_list(path: Path) -> CaseList:
    return _read_list(path, trees.stamp(str(path)))


@lru_cache(maxsize=1)
def _read_list(path: Path, _stamp: object) -> CaseList:
    data = documents.load(path, as_written=True)
    if not (kind := kind_of(data)):
        message = "must hold a list under tasks: or evals:, or be a list of {query, should_trigger}"
        raise UsageError(Problem(message, file=path))
    prefix, listed = ("", data) if kind == "triggers" else (kind, data[kind])
    keyed = {f"{prefix}[{index}]": entry for index, entry in enumerate(listed)}
    names = {key: _name_of(entry, kind) for key, entry in keyed.items()}
    counts, identifier = Counter(names.values()), "query" if kind == "triggers" else "id"
    faults = [
        Problem(f"another entry has the same {identifier}, {name!r}" if name else f"needs {identifier!r}", key, path)
        for key, name in names.items()
        if not name or counts[name] > 1
    ]
    if faults:
        raise UsageError(*faults)
    return CaseList(path, kind, {names[key]: (key, entry) for key, entry in keyed.items()})


def usable_id(written: str) -> str:
    """It names a folder of the run, too."""
    try:
        return one_segment(written) if written.isprintable() else folder_label(written)
    except ValueError:
        return folder_label(written)


def _name_of(entry: Any, kind: Kind) -> str:
    value = entry.get("query" if kind == "triggers" else "id") if isinstance(entry, dict) else None
    if not (text := str(value).strip() if isinstance(value, str | int | float) else ""):
        return ""
    if kind != "triggers":
        return usable_id(text)
    # A query has no id, and its place in the list would change with each one that is added.
    return f"{slug(text.lower())[:_LONGEST_QUERY_IN_ID].strip('.-')}-{hash_value(text)[:6]}".lstrip("-")


def _task(entry: _Entry, path: Path, key: str) -> _Parts:
    own, task = checked(_Prompted, entry, path, key), task_in(entry, path, key)
    labels = task.model_dump(include={"title", "category", "difficulty"}, exclude_none=True)
    return _Parts({**dict(own), **labels}, {name: value for name, value in entry.items() if name != "prompt"}, task)


def _eval(entry: _Entry, path: Path, key: str) -> _Parts:
    own, files = checked(_Eval, entry, path, key), dict[str, str]()
    for name in own.files:
        found = [base / name for base in (path.parent.parent, path.parent) if (base / name).exists()]
        if not found or found[0].resolve() == path:
            fault = "holds the answers" if found else "was not found in the skill's folder"
            raise UsageError(Problem(f"{name!r} {fault}", f"{key}.files", path))
        inside = {f"{name}/{inner}": source for inner, source in trees.files_under(found[0])}
        files |= inside if os.path.isdir(found[0]) else {name: str(found[0])}
    prompt = own.prompt + (f"\n\nInput files: {', '.join(own.files)}" if own.files else "")
    answers = {"expected_output": own.expected_output, "expectations": own.expectations + own.assertions}
    given = {place: source for place, source in files.items() if Path(source).resolve() != path}
    return _Parts({"prompt": prompt}, answers, files=given)


def _trigger(entry: _Entry, path: Path, key: str) -> _Parts:
    own = checked(_Trigger, {**entry, "should_trigger": documents.plain(entry.get("should_trigger"))}, path, key)
    return _Parts({"prompt": own.query}, {"should_trigger": own.should_trigger})


_READERS: dict[Kind, Callable[[_Entry, Path, str], _Parts]] = {"tasks": _task, "evals": _eval, "triggers": _trigger}
