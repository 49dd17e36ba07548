"""What the pairwise judge is shown of two trials."""

from typing import Any, NamedTuple

from agent_eval_core.hashing import hash_file
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.model.fence import fenced
from agent_eval_core.judges.model.listing import files_listing
from agent_eval_core.llm.question import ModelError
from agent_eval_core.store import layout

_BOOKKEEPING = {f"output/{name}" for name in ("metrics.json", layout.STDOUT, layout.STDERR)}
"""A `cli` agent's usage, and the logs that agent-eval-harness leaves among the outputs, would give a side away."""


class Work(NamedTuple):
    text: str
    binaries: list[str]
    """The hashes of the files that the text only names."""


def both_sides(ours: Evidence, theirs: Evidence, *, expects_files: bool) -> tuple[Work, Work]:
    """An eval that collects no files is compared on what the agents said."""
    sides = {"this run's": ours, "the baseline's": theirs}
    files = {whose: _files(evidence) for whose, evidence in sides.items()}
    empty = [whose for whose in sides if not files[whose]]
    said = {whose: sides[whose].outputs()["conversation"].strip() for whose in sides if empty and not expects_files}
    if lacking := [whose for whose in empty if not said.get(whose)]:
        raise ModelError(f"{' and '.join(lacking)} trial left nothing to compare")
    first, second = (_work(files[whose], said.get(whose)) for whose in sides)
    return first, second


def _files(evidence: Evidence) -> dict[str, Any]:
    try:
        files = evidence.outputs()["files"]
    except FileNotFoundError:
        return {}
    return {name: files[name] for name in files if name.removeprefix(f"{layout.MODIFIED}/") not in _BOOKKEEPING}


def _work(files: dict[str, Any], said: str | None) -> Work:
    parts = (files_listing(files) if files else "", f"### What the agent said\n\n{fenced(said)}" if said else "")
    binaries = [hash_file(content["path"]) for _, content in sorted(files.items()) if not isinstance(content, str)]
    return Work("\n\n".join(filter(None, parts)), binaries)
