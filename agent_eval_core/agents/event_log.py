"""Writes an invocation's events to disk: the main stream's as they come, and the subagents' afterwards."""

import heapq
import time
from collections.abc import Iterable
from typing import TextIO

from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.events import Event, event_line
from agent_eval_core.agents.json_lines import JsonLines, read_objects
from agent_eval_core.agents.stream_reader import StreamReader
from agent_eval_core.clock import now


class Follower:
    """Feeds a reader from the stdout of a running program."""

    def __init__(self, reader: StreamReader, lines: JsonLines, events: TextIO) -> None:
        self._reader, self._lines, self._events = reader, lines, events
        self._started = time.monotonic()
        self.finished_after: float | None = None
        """Seconds from the start to the final result, while that is the last word."""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def catch_up(self, *, is_final: bool = False) -> None:
        for line in self._lines.read(is_final=is_final):
            self._events.writelines(map(event_line, self._reader.feed(line, now())))
            self.finished_after = (self.finished_after or self.elapsed) if self._reader.is_finished else None

    def close(self) -> None:
        self._events.writelines(map(event_line, self._reader.close(now())))


def merge_events(logs: Logs, transcripts: Iterable[Iterable[Event]]) -> None:
    """Weaves the transcripts' events into the log by time. They win a tie: a reply's text precedes its call."""
    if not (sources := list(transcripts)):
        return
    merged = logs.events.with_suffix(".merged")
    with merged.open("w", encoding="utf-8") as file:
        events = heapq.merge(*sources, read_objects(logs.events), key=lambda event: event["timestamp"] or "")
        file.writelines(map(event_line, events))
    merged.replace(logs.events)
