"""Reads the YAML and JSON files that users write."""

import json
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Self

import yaml

from agent_eval_core.errors import Problem, UsageError

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 100
MAX_VALUES = 2_000_000
"""Counted with aliases expanded."""


class _AsWritten:
    """A number or boolean that prints as the user typed it: `1.10`, `007`, `no`."""

    text: str
    value: Any

    def __new__(cls, value: Any, text: str) -> Self:
        number = super().__new__(cls, value)  # type: ignore[call-arg]
        number.value, number.text = value, text
        return number

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[type, tuple[Any, str]]:
        return type(self), (self.value, self.text)


class _WrittenInt(_AsWritten, int):
    pass


class _WrittenFloat(_AsWritten, float):
    pass


class ReplacingList(list[Any]):
    """A list tagged `!replace`."""


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"the key {key.value!r} appears twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class _AsWrittenLoader(_Loader):
    pass


def _keeping_text(construct: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def construct_as_written(loader: _Loader, node: yaml.ScalarNode) -> Any:
        value = construct(loader, node)
        if str(value).lower() == node.value.lower():
            return value
        return (_WrittenFloat if isinstance(value, float) else _WrittenInt)(value, node.value)

    return construct_as_written


for _tag in (f"tag:yaml.org,2002:{kind}" for kind in ("bool", "int", "float")):
    _AsWrittenLoader.add_constructor(_tag, _keeping_text(_Loader.yaml_constructors[_tag]))
_AsWrittenLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: loader.construct_scalar(node))
_AsWrittenLoader.add_constructor("!replace", lambda loader, node: ReplacingList(loader.construct_sequence(node, True)))  # type: ignore[arg-type]


def plain(value: Any) -> Any:
    """The value with ordinary numbers and booleans in place of those kept as written."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.value if isinstance(value, _AsWritten) else value


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(Problem(f"is larger than the limit of {MAX_BYTES >> 20} MB", file=path))
        return path.read_bytes()
    except OSError as error:
        raise UsageError(Problem(f"cannot be read: {error.strerror}", file=path)) from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(Problem(f"cannot be read: {error.strerror}", file=path)) from None
    except UnicodeDecodeError as error:
        raise UsageError(Problem(f"byte {error.start} is not UTF-8; save the file as UTF-8", file=path)) from None


def parse(content: bytes, path: Path, *, as_written: bool = False) -> Any:
    """Parses JSON or YAML, by the file's name. `as_written` is for values that may end up in text."""
    try:
        if path.suffix == ".json":
            parse_float = (lambda text: _WrittenFloat(float(text), text)) if as_written else None
            return json.loads(content, parse_float=parse_float)
        _check_limits(content)
        return yaml.load(content, _AsWrittenLoader if as_written else _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        reason = line + ", ".join(filter(None, (error.context, error.problem)))
    except yaml.reader.ReaderError as error:
        reason = f"byte {error.position}: {error.reason}; save the file as UTF-8"
    except (ValueError, RecursionError) as error:
        reason = str(error)
    raise UsageError(Problem(f"cannot be parsed: {reason}", file=path))


def load(path: Path, *, as_written: bool = False) -> Any:
    return parse(read_bytes(path), path, as_written=as_written)


def _check_limits(content: bytes) -> None:
    """Measures the document before it is built: the C loader crashes on deep nesting, and aliases can multiply."""
    if len(content) < MAX_DEPTH and b"*" not in content:
        return
    total = 0
    anchored: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
            anchored[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchored[anchor] = total - start
        total += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        if total > MAX_VALUES:
            raise ValueError(f"with its aliases expanded it has more than the limit of {MAX_VALUES:,} values")
