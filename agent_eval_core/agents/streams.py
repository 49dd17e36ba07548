"""Finds the events in a saved stdout, whichever known agent printed it."""

from collections.abc import Iterator
from pathlib import Path

from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.codex.stream import CodexReader
from agent_eval_core.agents.events import Event, event_line
from agent_eval_core.agents.json_lines import parse_object, read_objects
from agent_eval_core.agents.stream_reader import StreamReader

_HEAD_BYTES = 2**18
_HEAD_LINES = 50
_READERS = (ClaudeReader, CodexReader)


def read_events(stdout: Path) -> Iterator[Event] | None:
    """None unless the file starts as a Claude Code or Codex stream. A wrapper script may print some lines first."""
    try:
        with stdout.open("rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return None
    if b'"type"' not in head:
        return None
    for line in map(parse_object, head.split(b"\n", _HEAD_LINES)[:_HEAD_LINES]):
        for reader in _READERS:
            if reader.recognises(line):
                return _events(reader(), stdout)
    return None


def log_events(stdout: Path, log: Path) -> None:
    if events := read_events(stdout):
        with open(log, "w", encoding="utf-8") as file:
            file.writelines(map(event_line, events))


def _events(reader: StreamReader, stdout: Path) -> Iterator[Event]:
    for line in read_objects(stdout):
        yield from reader.feed(line)
    yield from reader.close()
