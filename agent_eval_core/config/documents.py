"""Reads the YAML and JSON files that users write."""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import yaml

from agent_eval_core.config import limits, yaml_errors
from agent_eval_core.errors import Problem, UsageError, reading_files

_TAG = "tag:yaml.org,2002:"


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
    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._checked: set[yaml.Node] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        # Only the first visit sees the keys as typed: merging puts the overridden ones into the node.
        if node not in self._checked:
            self._checked.add(node)
            self._check_keys([key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"])
        super().flatten_mapping(node)

    def _check_keys(self, keys: list[yaml.ScalarNode]) -> None:
        seen: dict[object, str] = {}
        for key in keys:
            if key.tag == f"{_TAG}bool" and key.value.lower() not in ("true", "false"):
                key.tag = f"{_TAG}str"  # `on:` and `no:` are names
            meaning = key.value if key.tag == f"{_TAG}str" else self.construct_object(key, deep=True)
            for same in (key.value, meaning):
                if (other := seen.get(same)) is not None:
                    fault = "appears twice" if other == key.value else f"equals {other!r}; put both in quotes"
                    raise yaml.MarkedYAMLError(None, None, f"the key {key.value!r} {fault}", key.start_mark)
            seen[key.value] = seen[meaning] = key.value


class _AsWrittenLoader(_Loader):
    pass


class _Dumper(yaml.CSafeDumper):
    pass


def _as_text(loader: _Loader, node: Any) -> Any:
    return loader.construct_scalar(node)


def _as_date_if_any(loader: _Loader, node: Any) -> Any:
    try:
        return loader.construct_yaml_timestamp(node)
    except ValueError:  # `2024-13-45`
        return node.value


def _as_replacing(loader: _Loader, node: Any) -> ReplacingList:
    return ReplacingList(loader.construct_sequence(node, deep=True))


def _represent_as_written(dumper: _Dumper, number: _AsWritten) -> yaml.ScalarNode:
    return dumper.represent_scalar(_TAG + type(number.value).__name__, number.text)


def _keeping_text(construct: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def construct_as_written(loader: _Loader, node: yaml.ScalarNode) -> Any:
        value = construct(loader, node)
        if str(value).lower() == node.value.lower():
            return value
        return (_WrittenFloat if isinstance(value, float) else _WrittenInt)(value, node.value)

    return construct_as_written


# YAML 1.1 gives a bare `=` and `<<` types that no loader can build.
_Loader.add_constructor(f"{_TAG}value", _as_text)
_Loader.add_constructor(f"{_TAG}merge", _as_text)
_Loader.add_constructor(f"{_TAG}timestamp", _as_date_if_any)
for _tag in (_TAG + kind for kind in ("bool", "int", "float")):
    _AsWrittenLoader.add_constructor(_tag, _keeping_text(_Loader.yaml_constructors[_tag]))
_AsWrittenLoader.add_constructor(f"{_TAG}timestamp", _as_text)
_AsWrittenLoader.add_constructor("!replace", _as_replacing)
_Dumper.add_representer(_WrittenInt, _represent_as_written)
_Dumper.add_representer(_WrittenFloat, _represent_as_written)


def plain(value: Any) -> Any:
    """The value with ordinary numbers and booleans in place of those kept as written."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.value if isinstance(value, _AsWritten) else value


def respellings(value: Any) -> Iterator[str]:
    """Advice on each value inside that Python would print otherwise than it was written."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from respellings(item)
    elif isinstance(value, _AsWritten):
        meant = str(value.value).lower()
        yield f"{value} is read as {meant}; put it in quotes if it is text, or else write {meant}"


def read_bytes(path: Path) -> bytes:
    try:
        with reading_files():
            return limits.read(path)
    except ValueError as error:
        raise UsageError(Problem(str(error), file=path)) from None


def read_text(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise UsageError(Problem(f"byte {error.start} is not UTF-8; save the file as UTF-8", file=path)) from None


def parse(content: bytes, path: Path, *, as_written: bool = False) -> Any:
    """Parses JSON or YAML, by the file's name. `as_written` is for values that may end up in text."""
    try:
        if path.suffix == ".json":
            return _parse_json(content, as_written)
        limits.check_yaml(content)
        return yaml.load(content, _AsWrittenLoader if as_written else _Loader)
    except yaml.MarkedYAMLError as error:
        reason = yaml_errors.describe(error, content)
    except UnicodeDecodeError as error:
        reason = f"byte {error.start} is not UTF-8; save the file as UTF-8"
    except UnicodeEncodeError as error:
        reason = f"{error.object[error.start]!a} is only half of a character"
    except (LookupError, AttributeError, TypeError):
        reason = "a value does not fit its !! tag"
    except yaml.reader.ReaderError as error:
        reason = f"byte {error.position}: {error.reason}; save the file as UTF-8"
    except RecursionError:
        reason = limits.TOO_DEEP
    except json.JSONDecodeError as error:
        reason = f"line {error.lineno}: {error.msg}{_json_advice(error)}"
    except (ValueError, OverflowError) as error:
        reason = str(error)
    raise UsageError(Problem(f"cannot be parsed: {reason}", file=path))


def load(path: Path, *, as_written: bool = False) -> Any:
    return parse(read_bytes(path), path, as_written=as_written)


def dump(value: Any, name: str) -> bytes:
    """JSON or YAML, by the file's name."""
    if name.endswith(".json"):
        return json.dumps(plain(value), ensure_ascii=False, indent=2).encode()
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, encoding="utf-8")


def _parse_json(content: bytes, as_written: bool) -> Any:
    limits.check_json(content)
    parse_float = (lambda text: _WrittenFloat(float(text), text)) if as_written else None
    value = json.loads(content, parse_float=parse_float, object_pairs_hook=_without_repeats)
    limits.check_depth(value)
    json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a surrogate pair, which no agent can be sent
    return value


def _json_advice(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if rest.startswith("```"):
        return "; remove the Markdown fence"
    if rest.startswith(("//", "/*", "#")):
        return "; JSON has no comments"
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return "; remove the comma after the last entry"
    return "" if error.doc.strip() else "; the file is empty"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r} appears twice")
        mapping[key] = value
    return mapping
