"""Turns a trial's events into a tree of spans, in the dictionary form that MLflow stores."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agent_eval_core.agents.events import Event
from agent_eval_core.records import Usage
from mlflow_plugin import text

Json = dict[str, Any]


@dataclass
class Node:
    name: str
    kind: str
    start: int
    """Nanoseconds since 1970, like `end`."""
    end: int
    inputs: Any = None
    outputs: Any = None
    error: str | None = None
    attributes: Json = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)

    def stretch(self) -> None:
        """A subagent that works in the background outlasts the call that started it."""
        for child in self.children:
            child.stretch()
            self.start, self.end = min(self.start, child.start), max(self.end, child.end)


def nanoseconds(timestamp: object, default: int) -> int:
    with suppress(TypeError, ValueError):
        return round(datetime.fromisoformat(timestamp).timestamp() * 1000) * 10**6  # type: ignore[arg-type]
    return default


def usage_attributes(usage: Usage) -> Json:
    """MLflow counts cached tokens as input. It sums over a trace without counting a span under one that has totals."""
    attributes: Json = {}
    if tokens := usage.token_usage:
        read, written, output = (tokens.get(kind, 0) for kind in ("cache_read", "cache_create", "output"))
        given = tokens.get("input", 0) + read + written
        attributes["mlflow.chat.tokenUsage"] = {
            "input_tokens": given,
            "output_tokens": output,
            "total_tokens": given + output,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }
    if usage.cost_usd is not None:
        attributes["mlflow.llm.cost"] = {"total_cost": usage.cost_usd}
    return attributes


class Timeline:
    """A model's span runs from what it answered until its reply; a tool's, from the call until its result."""

    def __init__(self, agent: Node, model: str | None, task: Any) -> None:
        self._agent, self._model, self._task = agent, model, task
        self._calls: dict[str, Node] = {}
        self._unanswered: dict[str, Node] = {}
        self._replies: dict[str, Node] = {}
        self._latest: dict[int, int] = {}
        """For each agent, the time of its latest event."""
        self._now = agent.start

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self._now = nanoseconds(event.get("timestamp"), self._now)
            owner = self._owner(event)
            if event.get("type") == "assistant":
                self._add_reply(event, owner)
            elif event.get("type") == "tool_result" and (call := self._unanswered.pop(event["tool_use_id"], None)):
                call.end, call.outputs = max(self._now, call.start), event["content"]
                call.error = event["content"] or "failed" if event["is_error"] else None
            elif event.get("subtype") != "init":
                continue
            self._latest[id(owner)] = self._now
        for call in self._unanswered.values():
            call.end, call.error = max(self._now, self._agent.end), "there was no result"

    def _owner(self, event: Event) -> Node:
        if not (started_by := event.get("parent_tool_use_id") or event.get("agent_id")):
            return self._agent
        if started_by not in self._calls:  # such as a forked skill, which no tool call starts
            self._calls[started_by] = Node("subagent", "AGENT", self._now, self._now)
            self._agent.children.append(self._calls[started_by])
        self._calls[started_by].kind = "AGENT"
        return self._calls[started_by]

    def _add_reply(self, event: Event, owner: Node) -> None:
        reply = self._replies.get(event.get("_msg_id") or "")
        if reply is None:
            model = event.get("_model") or (self._model if owner is self._agent else None)
            asked = min(self._latest.get(id(owner), owner.start), self._now)
            reply = Node(model or "model", "LLM", asked, self._now, outputs={})
            reply.inputs = self._task if owner is self._agent and not owner.children else None
            reply.attributes = {"mlflow.llm.model": model} if model else {}
            owner.children.append(reply)
            if event.get("_msg_id"):
                self._replies[event["_msg_id"]] = reply
        reply.end = max(self._now, reply.start)
        for part in ("thinking", "text"):
            if event.get(part):
                reply.outputs[part] = "\n".join(filter(None, (reply.outputs.get(part), event[part])))
        for tool in event.get("tools", ()):
            reply.outputs.setdefault("tool_calls", []).append(tool["name"])
            call = self._calls[tool["id"]] = Node(tool["name"], "TOOL", self._now, self._now, inputs=tool["input"])
            self._unanswered[tool["id"]] = call
            owner.children.append(call)


def as_spans(root: Node, trace_id: str) -> list[Json]:
    root.stretch()
    return list(_flatten(root, trace_id, None, "0"))


def _flatten(node: Node, trace_id: str, parent_id: str | None, place: str) -> Iterator[Json]:
    span_id = _encoded(text.digest(trace_id, place)[:16])
    attributes = {
        "mlflow.traceRequestId": trace_id,
        "mlflow.spanType": node.kind,
        "mlflow.spanInputs": node.inputs,
        "mlflow.spanOutputs": node.outputs,
        **node.attributes,
    }
    yield {
        "trace_id": _encoded(trace_id.removeprefix("tr-")),
        "span_id": span_id,
        "parent_span_id": parent_id,
        "name": text.name(node.name),
        "start_time_unix_nano": node.start,
        "end_time_unix_nano": node.end,
        "status": {
            "code": "STATUS_CODE_ERROR" if node.error else "STATUS_CODE_OK",
            "message": text.clean(node.error or "", 1000),
        },
        "attributes": {
            name: json.dumps(text.clean_value(value), ensure_ascii=False)
            for name, value in attributes.items()
            if value is not None
        },
    }
    for number, child in enumerate(node.children):
        yield from _flatten(child, trace_id, span_id, f"{place}.{number}")


def _encoded(hex_digits: str) -> str:
    return base64.b64encode(bytes.fromhex(hex_digits)).decode()
