"""Reads JSON that another program wrote, trusting neither its size nor its shape."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from agent_eval_core.config import limits

Json = dict[str, Any]

LONGEST_LINE = 16 * 2**20
"""In bytes. A longer line is skipped."""

_CHUNK = 2**16
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, parse_float=lambda text: number if math.isfinite(number := float(text)) else None
)


class JsonLines:
    """The objects in a file that may still be growing."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._partial = bytearray()
        self._is_too_long = False
        self.skipped = 0
        """The lines so far that were neither an object nor blank."""

    def read(self, *, is_final: bool) -> Iterator[Json]:
        """Those written since the last call. A line with no end waits for the next call, unless this `is_final`."""
        while piece := self._file.readline(_CHUNK):
            self._is_too_long |= len(self._partial) + len(piece) > LONGEST_LINE
            if self._is_too_long:
                self._partial.clear()
            else:
                self._partial += piece
            if piece.endswith(b"\n"):
                yield from self._end_line()
        if is_final:
            yield from self._end_line()

    def _end_line(self) -> Iterator[Json]:
        found = parse_object(self._partial)
        self.skipped += not found and (self._is_too_long or bool(self._partial.strip()))
        self._partial.clear()
        self._is_too_long = False
        if found:
            yield found


def read_objects(path: Path) -> Iterator[Json]:
    with path.open("rb") as file:
        yield from JsonLines(file).read(is_final=True)


def load_object(path: Path) -> Json:
    """The object in a JSON file; empty if there is no such file. Raises ValueError for any other content."""
    try:
        limits.check_json(content := limits.read(path))
        limits.check_depth(found := json.loads(content))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(found, dict):
        raise ValueError(f"{path} must hold a JSON object")
    return found


def load_object_or_nothing(path: Path) -> Json:
    try:
        return load_object(path)
    except ValueError:
        return {}


def parse_object(line: bytes | bytearray) -> Json:
    """The object on this line; empty for anything else."""
    if not line.startswith(b"{"):
        return {}
    try:
        limits.check_json(line)
        found: Json = _DECODER.decode(line.decode(errors="replace"))
        if line.count(b"{") + line.count(b"[") > limits.MAX_DEPTH:
            found = _pruned(found, limits.MAX_DEPTH)
        if _ESCAPED_SURROGATE.search(line):
            # JavaScript can cut a string inside an emoji, and the half that is left cannot be saved as UTF-8.
            found = _DECODER.decode(json.dumps(found, ensure_ascii=False).encode(errors="replace").decode())
    except (ValueError, RecursionError):
        return {}
    return found


def _pruned(value: Any, levels: int) -> Any:
    """Skipping the line would hide a tool call, and keeping all of it would exhaust the stack of later readers."""
    if isinstance(value, dict):
        return {key: _pruned(item, levels - 1) for key, item in value.items()} if levels else None
    if isinstance(value, list):
        return [_pruned(item, levels - 1) for item in value] if levels else None
    return value


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_texts(value: object) -> list[str]:
    """The strings in a list, or a lone string as a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def as_amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**63 else None


def as_count(value: object) -> int:
    return int(as_amount(value) or 0)


def is_count(value: object) -> bool:
    return isinstance(value, int) and as_amount(value) is not None
