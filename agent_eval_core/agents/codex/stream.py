"""Reads `codex exec --json`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_eval_core.agents.codex.shell import read_paths
from agent_eval_core.agents.events import Event, assistant_event, tool_call, tool_result_event
from agent_eval_core.agents.json_lines import Json, as_object, as_objects, as_text, as_texts
from agent_eval_core.agents.stream_reader import StreamReader


class CodexReader(StreamReader):
    def __init__(self) -> None:
        super().__init__()
        self.thread_id = ""
        self.usages: list[Json] = []
        """One for each completed turn. A turn is a whole task, however many requests it takes."""
        self.failure = ""
        self.spawn_calls: dict[str, str] = {}
        """The id of the tool call that started each subagent's thread."""
        self._has_turn_ended = False
        self._open_items: dict[str, Json] = {}

    @staticmethod
    def recognises(line: Json) -> bool:
        return line.get("type") in ("thread.started", "turn.started", "item.started", "item.completed")

    @property
    def is_finished(self) -> bool:
        return self._has_turn_ended

    def _translate(self, line: Json) -> Iterable[Event]:
        match line.get("type"):
            case "thread.started":
                self.thread_id = as_text(line.get("thread_id"))
            case "turn.started":
                self._has_turn_ended = False
            case "item.started" | "item.completed":
                return self._item(as_object(line.get("item")), is_complete=line["type"] == "item.completed")
            case "error":
                self.api_error = as_text(line.get("message"))
            case "turn.completed":
                self.usages.append(as_object(line.get("usage")))
                self._has_turn_ended, self.failure, self.api_error = True, "", ""
            case "turn.failed":
                self._has_turn_ended = True
                self.failure = as_text(as_object(line.get("error")).get("message")) or "the turn failed"
        return ()

    def _item(self, item: Json, *, is_complete: bool) -> Iterable[Event]:
        if item.get("type") == "error":  # a warning of the program's own, such as about an unknown model
            return ()
        self.model_has_replied, self.api_error = True, ""
        for thread_id in as_texts(item.get("receiver_thread_ids")):
            self.spawn_calls.setdefault(thread_id, as_text(item.get("id")))
        if is_complete:
            self._open_items.pop(as_text(item.get("id")), None)
            return item_events(item)
        self._open_items[as_text(item.get("id"))] = item
        return ()

    def _remaining(self) -> Iterator[Event]:
        for item in self._open_items.values():
            yield from item_events(item)[:1]
        if self.usages:
            yield {"type": "result", "cost_usd": None, "num_turns": len(self.usages)}


class _ToolUse(NamedTuple):
    name: str
    arguments: Json
    output: object = ""


def item_events(item: Json) -> list[Event]:
    """A text, a thought, or a tool call followed by its result."""
    if item.get("type") == "agent_message":
        return [assistant_event(as_text(item.get("text")))]
    if item.get("type") == "reasoning":
        return [assistant_event(thinking=as_text(item.get("text")))]
    if not (use := _tool_use(item)):
        return []
    call_id = as_text(item.get("id"))
    is_error = bool(item.get("exit_code") or item.get("error")) or item.get("status") in ("failed", "declined")
    return [
        assistant_event(tools=[tool_call(use.name, call_id, use.arguments)]),
        tool_result_event(use.name, call_id, use.output, is_error=is_error),
    ]


def _tool_use(item: Json) -> _ToolUse | None:
    match item.get("type"):
        case "command_execution":
            command = as_text(item.get("command"))
            reads = {"read_paths": paths} if (paths := read_paths(command)) else {}
            return _ToolUse("Bash", {"command": command, **reads}, item.get("aggregated_output"))
        case "file_change":
            changes = as_objects(item.get("changes"))
            return _ToolUse("Edit", {"changes": changes, "file_path": as_text(changes and changes[0].get("path"))})
        case "mcp_tool_call":
            name = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}"
            output = as_object(item.get("error")).get("message") or as_object(item.get("result")).get("content")
            return _ToolUse(name, as_object(item.get("arguments")), output)
        case "web_search":
            return _ToolUse("WebSearch", {"query": as_text(item.get("query"))})
        case "collab_tool_call":
            arguments = {key: item[key] for key in ("prompt", "receiver_thread_ids") if item.get(key)}
            return _ToolUse(as_text(item.get("tool")), arguments)
    return None
