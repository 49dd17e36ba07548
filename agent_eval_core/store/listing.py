"""What `list` says about each run. Only the first lines of the large files are read."""

import itertools
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from agent_eval_core.analysis.aggregates import Counts
from agent_eval_core.analysis.gate import Gate
from agent_eval_core.config import documents
from agent_eval_core.errors import UsageError
from agent_eval_core.store import layout
from agent_eval_core.store.location import stored_runs
from agent_eval_core.store.manifest import FORMAT_VERSION, ConditionInfo
from agent_eval_core.store.origin import other_tool
from agent_eval_core.store.run_directory import RunDirectory


@dataclass(frozen=True, kw_only=True)
class Listed:
    path: Path
    created_at: datetime
    """Where the run does not tell, when its folder last changed."""
    state: Literal["finished", "unfinished", "damaged", "other_tool"]
    verdict: str | None = None
    """Only a finished run has one."""
    trials: Counts | None = None
    eval_name: str | None = None
    models: tuple[str, ...] = ()
    """For an agent that has no model, its name."""
    note: str | None = None


def list_runs(folder: Path | None = None) -> list[Listed]:
    """Newest first, by when they started: scoring a run again does not move it."""
    return sorted(map(_listed, stored_runs(folder)), key=lambda run: run.created_at, reverse=True)


def _listed(path: Path) -> Listed:
    run = Listed(path=path, created_at=datetime.fromtimestamp(path.stat().st_mtime, UTC), state="damaged")
    reading = layout.METADATA
    try:
        if tool := other_tool(path):
            return replace(run, state="other_tool", note=f"stored by {tool}")
        if _is_of_a_later_format(path):
            return replace(run, state="other_tool", note="stored by a newer agent-eval")
        metadata = RunDirectory(path).metadata
        run = replace(run, created_at=datetime.fromisoformat(metadata.created_at).astimezone(UTC))
        reading = layout.MANIFEST
        run = _with_plan(run)
        if not metadata.finished_at:
            return replace(run, state="unfinished", note="still going, or to be finished with --resume")
        reading = layout.SUMMARY
        summary = documents.parse(_before(path / reading, b"judges:"), path / reading)
        verdict = Gate.model_validate(summary["gate"]).verdict
        return replace(run, state="finished", verdict=verdict, trials=Counts.model_validate(summary["trials"]))
    except (UsageError, OSError, ValueError, TypeError, KeyError):
        advice = "; report rebuilds it" if reading == layout.SUMMARY else ""
        return replace(run, note=f"{reading} cannot be read{advice}")


def _is_of_a_later_format(path: Path) -> bool:
    with suppress(FileNotFoundError), open(path / layout.MANIFEST, "rb") as file:
        if found := re.search(rb'"format_version": *(\d+)', file.read(1024)):
            return int(found[1]) > FORMAT_VERSION
    return False


def _with_plan(run: Listed) -> Listed:
    path = run.path / layout.MANIFEST
    with open(path, "rb") as file:
        file.seek(-2, os.SEEK_END)
        if b"}" not in file.read():
            raise ValueError("it was cut off")
    head = _before(path, b'  "judging":').rstrip()
    manifest = json.loads(head[:-1] + b"}" if head.endswith(b",") else head)
    conditions = map(ConditionInfo.model_validate, manifest["conditions"])
    models = tuple(dict.fromkeys(each.model or each.agent for each in conditions))
    return replace(run, eval_name=str(manifest["eval_name"]), models=models)


def _before(path: Path, start: bytes) -> bytes:
    with open(path, "rb") as file:
        lines = list(itertools.takewhile(lambda line: not line.startswith(start), file))
    return b"".join(lines)
