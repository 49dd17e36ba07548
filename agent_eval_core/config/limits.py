"""Refuses documents that would exhaust the stack or the memory. Each check raises ValueError."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 100
MAX_VALUES = 2_000_000
_CHUNK = 2**16

TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"
_JSON_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([,:\[{])', re.DOTALL)


class _Size(NamedTuple):
    values: int
    characters: int
    depth: int


def read(path: Path) -> bytes:
    """A pipe or a device has no size to ask for beforehand."""
    with open(path, "rb") as file:
        content = bytearray()
        while piece := file.read(_CHUNK):
            content += piece
            if len(content) > MAX_BYTES:
                raise ValueError(f"is larger than the limit of {MAX_BYTES >> 20} MB")
    return bytes(content)


def check_json(content: bytes | bytearray) -> None:
    """Counts the values before they are built: `[],` takes twenty times its size."""
    if len(content) <= MAX_VALUES or sum(map(content.count, b",:[{")) <= MAX_VALUES:
        return
    values = 0
    for token in _JSON_TOKEN.finditer(content):
        if (values := values + bool(token.lastindex)) > MAX_VALUES:
            raise ValueError(f"it is over the limit of {MAX_VALUES:,} values")


def check_yaml(content: bytes) -> None:
    """Measures the document before it is built: the C loader crashes on deep nesting, and aliases can multiply."""
    if len(content) < MAX_DEPTH and b"*" not in content:
        return
    values = characters = deepest = 0
    anchored: dict[str | None, _Size] = {}
    opened: list[tuple[str | None, _Size]] = []
    for event in yaml.parse(content, yaml.CSafeLoader):
        added = _Size(0, 0, 0)
        if isinstance(event, yaml.ScalarEvent):
            added = anchored[event.anchor] = _Size(1, len(event.value), 0)
        elif isinstance(event, yaml.AliasEvent):
            added = anchored.get(event.anchor, added)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, _Size(values, characters, deepest)))
            anchored[event.anchor] = _Size(0, 0, MAX_DEPTH)  # an alias inside its own anchor never ends
            added, deepest = _Size(1, 0, 0), 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = _Size(values - before.values, characters - before.characters, deepest - len(opened))
            deepest = max(deepest, before.depth)
        values, characters = values + added.values, characters + added.characters
        deepest = max(deepest, len(opened) + added.depth)
        if deepest > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if values > MAX_VALUES or characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} values or {MAX_BYTES >> 20} MB"
            raise ValueError(f"with its aliases expanded it is over the limit of {limit}")


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        collections = [item for item in level if isinstance(item, dict | list)]
        if not collections:
            return
        level = [item for each in collections for item in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(TOO_DEEP)
