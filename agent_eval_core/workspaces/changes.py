"""Finds what an agent changed in a folder. It does not ask git, so an agent's commits or resets hide nothing."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from agent_eval_core import trees
from agent_eval_core.config import limits
from agent_eval_core.hashing import hash_file

_IgnoreRules = tuple[tuple[str, Callable[[str], bool | None]], ...]
"""For each .gitignore, innermost first: its folder, and whether it ignores a path (None if it does not say)."""


class Changes(NamedTuple):
    changed: list[str]
    """New and edited files."""
    deleted: list[str]


class Snapshot:
    def __init__(self, root: Path, *, left_out: Collection[str], tracked: Iterable[str] = ()) -> None:
        """`tracked` files count even when a .gitignore names them."""
        self._root, self._left_out = root, left_out
        also = [place for place in tracked if not any(f"{place}/".startswith(f"{name}/") for name in left_out)]
        self._hashes = {place: hash_file(f"{root}/{place}") for place in self._files(also)}

    def changes(self) -> Changes:
        now = self._files(self._hashes)
        before = self._hashes
        changed = [place for place in now if place not in before or before[place] != hash_file(f"{self._root}/{place}")]
        return Changes(sorted(changed), sorted(before.keys() - now))

    def _files(self, also: Iterable[str]) -> set[str]:
        found = set(self._unignored())
        missed = (place for place in also if place not in found and trees.is_direct(self._root, place))
        return found | {place for place in missed if os.path.isfile(f"{self._root}/{place}")}

    def _unignored(self) -> Iterator[str]:
        pending: list[tuple[str, _IgnoreRules]] = [("", ())]
        while pending:
            prefix, rules = pending.pop()
            entries = trees.entries(f"{self._root}/{prefix}")
            for entry in entries:
                if entry.name == ".gitignore" and entry.is_file(follow_symlinks=False):
                    rules = ((prefix, _read_rules(entry.path)), *rules)
            for entry in entries:
                place = prefix + entry.name
                if place in self._left_out or entry.name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not _is_ignored(f"{place}/", rules):
                        pending.append((f"{place}/", rules))
                elif entry.is_file(follow_symlinks=False) and not _is_ignored(place, rules):
                    yield place


def _read_rules(path: str) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(limits.read(Path(path)).decode("utf-8-sig", "replace").splitlines())
    except ValueError:
        spec = GitIgnoreSpec([])  # with rules that cannot be read, nothing is hidden
    return lambda place: spec.check_file(place).include


def _is_ignored(place: str, rules: _IgnoreRules) -> bool:
    answers = (ignores(place.removeprefix(folder)) for folder, ignores in rules)
    return next((answer for answer in answers if answer is not None), False)
