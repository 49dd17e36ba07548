"""Reads and writes `tool_handlers.yaml`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from agent_eval_core.config import documents
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.config.fields import Block, Text
from agent_eval_core.config.keys import child_key, unknown_keys
from agent_eval_core.config.validation import describe
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.hashing import hash_bytes

FILE_NAME = "tool_handlers.yaml"
_PREFACE = b"""\
# A model wrote these rules from the prose in inputs.tools. Check them, and commit this file.
# They are written again when that prose changes. Once you edit the file it is yours, and is never overwritten.
"""


class HandlerFile(Block):
    handlers: list[ToolHandler] = []
    hook_model: Text = ""
    case_overrides: dict[Text, Text | list[Text]] = {}


def read(path: Path) -> tuple[HandlerFile, list[Problem]]:
    """The file, and the problems that do not keep it from being read."""
    data = documents.load(path, as_written=True) or {}
    try:
        return HandlerFile.model_validate(data), [replace(each, file=path) for each in unknown_keys(data, HandlerFile)]
    except ValidationError as error:
        found = (Problem(describe(detail), _key(detail["loc"]), path) for detail in error.errors())
        raise UsageError(*found) from None


def is_generated(path: Path) -> bool:
    """Whether it is still exactly what `write` left. Git may have changed its line ends."""
    seal, _, content = documents.read_bytes(path).replace(b"\r\n", b"\n").partition(b"\n")
    return seal == _seal(content)


def write(path: Path, handlers: Sequence[ToolHandler]) -> None:
    entries = [handler.model_dump(exclude_defaults=True) for handler in handlers]
    content = _PREFACE + documents.dump({"handlers": entries}, FILE_NAME)
    partial = path.with_name(f".{FILE_NAME}.{os.getpid()}")
    try:
        partial.write_bytes(_seal(content) + b"\n" + content)
        partial.replace(path)
    except OSError as error:
        raise UsageError(Problem(f"cannot be written: {error.strerror}", file=path)) from None


def _seal(content: bytes) -> bytes:
    return f"# agent-eval {hash_bytes(content)}".encode()


def _key(location: Sequence[int | str]) -> str | None:
    key = ""
    for part in location:
        key = child_key(key, part, None)
    return key or None
