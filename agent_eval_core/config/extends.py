"""Follows `extends` from a config to its base, and merges the files on the way back."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agent_eval_core.config import documents
from agent_eval_core.config.discovery import NOT_A_CONFIG
from agent_eval_core.config.merging import merge
from agent_eval_core.config.skill_suites import as_config
from agent_eval_core.errors import Problem, Problems, UsageError, short_path

MAX_BASES = 8


class Layer(NamedTuple):
    path: Path
    merged: dict[str, Any]
    """This file's data over that of its bases, without `extends`."""


def load_layers(path: Path, problems: Problems) -> list[Layer]:
    """The base that extends nothing comes first."""
    layers: list[Layer] = []
    for file, own in reversed(_read_chain(path).items()):
        base = layers[-1].merged if layers else {}
        layers.append(Layer(file, merge(base, own)))
        problems.extend(Problem(message, key, file, is_warning=True) for key, message in _surprises(base, own))
    return layers


def _read_chain(path: Path) -> dict[Path, dict[str, Any]]:
    chain = {}
    while True:
        chain[path] = data = as_config(documents.load(path, as_written=True), path)
        if not isinstance(data, dict):
            raise UsageError(Problem(NOT_A_CONFIG, file=path))
        if (base := data.pop("extends", None)) is None:
            return chain
        try:
            path = _base_path(base, list(chain))
        except ValueError as error:
            raise UsageError(Problem(str(error), "extends", path)) from None


def _base_path(written: Any, seen: Sequence[Path]) -> Path:
    if not isinstance(written, str) or os.path.isabs(written):
        raise ValueError(f"must be the path of one config, relative to this file, not {written!r}")
    path = Path(os.path.realpath(seen[-1].parent / written))
    if not os.path.isfile(path):
        raise ValueError(f"{written!r} was not found (looked for the file {short_path(path)})")
    if path in seen:
        raise ValueError(f"goes in a circle: {' -> '.join(map(short_path, [*seen[seen.index(path) :], path]))}")
    if len(seen) > MAX_BASES:
        raise ValueError(f"the chain is longer than the limit of {MAX_BASES} bases")
    return path


def _surprises(base: dict[str, Any], own: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in own.items():
        if value is None and base.get(key) and isinstance(base[key], dict | list):
            yield str(key), "is blank, which removes all that the base has under it"
    match base, own:
        case {"runner": {"command": [*before]}}, {"runner": {"command": [first, *_] as words}}:
            command = merge(before, words)
            only_adds_flags = str(first).startswith("-") and command == [*before, *words]
            if command != words and not only_adds_flags:
                merged = " ".join(map(str, command))
                yield "runner.command", f"is appended to the base's, giving `{merged}`; tag it !replace to replace it"
