"""Turns the config's permissions into Claude Code rules."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_eval_core.config.runner import PathRule

# Claude Code consults only Read and Edit rules for a path: `Write(path)` by itself would match nothing.
_ALLOWED_AS = {
    "Read": ("Read",),
    "Edit": ("Edit",),
    "Write": ("Edit",),
    "Grep": ("Read",),
    "Glob": ("Glob",),
}
_DENIED_AS = {**_ALLOWED_AS, "Glob": ("Read",), "Bash": ("Read", "Edit")}
_FROM_PROJECT_ROOT = re.compile(r"^(Read|Edit|Write|Grep|Glob)\(/(?!/)")


def rules(entries: Iterable[str | PathRule], *, deny: bool) -> list[str]:
    return [rule for entry in entries for rule in _rules(entry, deny=deny)]


def anchored(rule: str, workspace: Path) -> str:
    """`Edit(/docs/**)` starts at the settings file's project, which for our file has to be spelled out."""
    return _FROM_PROJECT_ROOT.sub(lambda found: f"{found[1]}(/{workspace}/", rule)


def _rules(entry: str | PathRule, *, deny: bool) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
        return
    pattern = f"{entry.path}**" if entry.path.endswith("/") else entry.path
    for tool in entry.tools:
        yield from (f"{name}({pattern})" for name in (_DENIED_AS if deny else _ALLOWED_AS).get(tool, ()))
