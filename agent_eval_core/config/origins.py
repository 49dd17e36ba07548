"""Tells which file of an `extends` chain a key came from, so that a problem names that file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core.config.extends import Layer
from agent_eval_core.config.keys import child_key
from agent_eval_core.errors import Problem, Problems, short_path


class ChainProblems(Problems):
    """Stands in for `problems`, and passes each one on with the file that holds its key."""

    def __init__(self, problems: Problems, layers: Sequence[Layer]) -> None:
        super().__init__(problems.file)
        self._problems, self._layers = problems, layers
        self._found = problems._found

    def settle(self, key: str) -> None:
        self._problems.settle(key)

    def extend(self, problems: Iterable[Problem]) -> None:
        self._problems.extend(map(self._placed, problems))

    def _placed(self, problem: Problem) -> Problem:
        if problem.file or not (files := self._files_of(problem.key or "")):
            return problem
        *bases, file = files
        also = f" (merged with {', '.join(map(short_path, bases))})" if bases else ""
        return replace(problem, file=file, message=problem.message + also)

    def _files_of(self, key: str) -> list[Path]:
        """Those with a value at or under the key. For a key that none has, the last one with the block around it."""
        if not key:
            return []
        under = (f"{key}.", f"{key}[")
        files = {file for leaf, file in self._origins.items() if f"{leaf}.".startswith(under)}
        outer = re.sub(r"(^|[.\[])[^.\[]*$", "", key)
        return [layer.path for layer in self._layers if layer.path in files] or self._files_of(outer)[-1:]

    @cached_property
    def _origins(self) -> dict[str, Path]:
        """For each value, the last file that changed it."""
        origins: dict[str, Path] = {}
        before: dict[str, str] = {}
        for layer in self._layers:
            now = dict(_leaves(layer.merged, ""))
            origins = {key: origins[key] if before.get(key) == value else layer.path for key, value in now.items()}
            before = now
        return origins


def _leaves(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        parts = zip(map(str, value), value.values(), strict=True) if isinstance(value, dict) else enumerate(value)
        for part, item in parts:
            yield from _leaves(item, child_key(key, part, item))
    else:
        yield key, repr(value)
