"""Reads the session files of Codex. Only they have a subagent's work, and the tokens of a turn that broke off."""

import re
import shlex
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.codex.stream import CodexReader, item_events
from agent_eval_core.agents.events import Event, block_texts
from agent_eval_core.agents.json_lines import Json, as_count, as_object, as_text, as_texts, read_objects
from agent_eval_core.agents.usage import usage_of
from agent_eval_core.records import Usage


class Rollouts:
    def __init__(self, codex_home: Path, reader: CodexReader) -> None:
        self._reader = reader
        self._by_thread = {_thread_id(path): path for path in sorted(codex_home.glob("sessions/**/rollout-*.jsonl"))}
        self._tokens: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._replies: Counter[str] = Counter()
        self.model: str | None = None
        """The main agent's."""
        for thread_id, path in self._by_thread.items():
            self._count(thread_id, path)

    def usage(self, model: str) -> Usage:
        """Without records of single replies there is only the stream's total, which is put down to `model`."""
        if self._replies:
            return usage_of(self._tokens, self._replies)
        totals: Counter[str] = Counter()
        for spent in self._reader.usages:
            totals.update(_tokens(spent))
        if totals:
            return usage_of({model: totals}, None)
        was_refused = self._reader.failure and not self._reader.model_has_replied
        return usage_of({}, Counter()) if was_refused else Usage()

    def take_transcripts(self, logs: Logs) -> list[Iterator[Event]]:
        """Moves the subagents' files into the logs, and gives the events of each."""
        found = []
        for thread_id, path in self._by_thread.items():
            if self._reader.thread_id and thread_id != self._reader.thread_id:
                logs.subagents.mkdir(exist_ok=True)
                kept = Path(shutil.move(path, logs.subagents / f"agent-{thread_id}.jsonl"))
                found.append(_events(kept, thread_id, self._reader.spawn_calls.get(thread_id, kept.stem)))
        return found

    def _count(self, thread_id: str, path: Path) -> None:
        for line in read_objects(path):
            payload = as_object(line.get("payload"))
            model = as_text(payload.get("model"))
            if line.get("type") == "turn_context" and thread_id == self._reader.thread_id:
                self.model = model or self.model
            # A subagent's file starts with a copy of its parent's history.
            elif line.get("type") == "token_usage_record" and payload.get("thread_id") == thread_id:
                self._tokens[model].update(_tokens(as_object(payload.get("usage"))))
                self._replies[model] += 1


def _thread_id(rollout: Path) -> str:
    return "-".join(rollout.stem.split("-")[-5:])


def _tokens(spent: Json) -> dict[str, int]:
    read, created = as_count(spent.get("cached_input_tokens")), as_count(spent.get("cache_write_input_tokens"))
    uncached = max(as_count(spent.get("input_tokens")) - read - created, 0)
    return {
        "input": uncached,
        "output": as_count(spent.get("output_tokens")),
        "cache_read": read,
        "cache_create": created,
    }


def _events(transcript: Path, thread_id: str, started_by: str) -> Iterator[Event]:
    for line in read_objects(transcript):
        payload = as_object(line.get("payload"))
        if payload.get("type") == "item_completed" and payload.get("thread_id") == thread_id:
            origin = {"parent_tool_use_id": started_by, "agent_id": transcript.stem}
            for event in item_events(_as_streamed(as_object(payload.get("item")))):
                yield {**event, **origin, "timestamp": as_text(line.get("timestamp")) or None}


def _as_streamed(item: Json) -> Json:
    """A stored item, in the shape that `codex exec --json` gives the same thing."""
    kind = re.sub(r"(?<!^)(?=[A-Z])", "_", as_text(item.get("type"))).lower()
    changes = as_object(item.get("changes")).items()
    return {
        **item,
        "type": kind.replace("collab_agent", "collab"),
        "text": "\n".join([*block_texts(item.get("content")), *as_texts(item.get("summary_text"))]),
        "command": shlex.join(as_texts(item.get("command"))),
        "changes": [{"path": path, "kind": as_object(change).get("type")} for path, change in changes],
    }
