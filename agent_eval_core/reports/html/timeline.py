"""What the agent thought, said and called, in order."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agent_eval_core.agents.events import Event
from agent_eval_core.agents.json_lines import as_objects
from agent_eval_core.reports.html.excerpts import Room, as_text, listing, read_part

_Entry = dict[str, Any]
_MOST_READ = 4_000_000
_READ_FOR_EACH_BYTE_SHOWN = 40
_SHORTEST_TEXT, _LONGEST_TEXT = 160, 8_000
_ENTRY_SIZE = 60
_NO_EVENTS = "[\n]\n"
_TELLING_ARGUMENTS = ("command", "cmd", "file_path", "path", "pattern", "skill", "url", "query", "description")


def timeline(path: str, room: Room) -> dict[str, Any] | None:
    """Texts are shortened before any step is left out."""
    own = Room(allowed := room.half(_MOST_READ))
    content, size = read_part(path, min(max(allowed, _SHORTEST_TEXT) * _READ_FOR_EACH_BYTE_SHOWN, _MOST_READ))
    if size <= len(_NO_EVENTS):
        return None
    entries, shown = _entries(content), []
    most = min(max(allowed // (2 * len(entries) or 1) - _ENTRY_SIZE, _SHORTEST_TEXT), _LONGEST_TEXT)
    for entry in entries:
        if own.left <= 0:
            break
        own.left -= _ENTRY_SIZE + len(entry.get("about", ""))
        shown.append(entry | {key: own.fit(entry[key], most) for key in ("text", "result") if key in entry})
    room.left -= allowed - own.left
    is_cut = len(content) < size or len(shown) < len(entries)
    return {"entries": shown, "cut": is_cut} if shown or is_cut else None


def _entries(content: bytes) -> list[_Entry]:
    entries: list[_Entry] = []
    calls: dict[str, _Entry] = {}
    for event in _events(content):
        if event.get("type") == "tool_result":
            if call := calls.get(str(event.get("tool_use_id"))):
                call |= {"result": str(event.get("content") or ""), "failed": bool(event.get("is_error"))}
        elif event.get("type") == "assistant":
            subagent = event.get("parent_tool_use_id") or event.get("agent_id")
            shared = {"at": str(event.get("timestamp") or ""), **({"subagent": str(subagent)} if subagent else {})}
            entries += [{"kind": k, "text": str(event[k]), **shared} for k in ("thinking", "text") if event.get(k)]
            for tool in as_objects(event.get("tools")):
                entries.append(call := _call(tool) | shared)
                calls[call["id"]] = call
    return entries


def _events(content: bytes) -> Iterator[Event]:
    """`events.json` has one on each line, and the last line that was read may be torn."""
    for line in content.split(b"\n"):
        if line.startswith(b"{"):
            with suppress(ValueError, RecursionError):
                yield json.loads(line.rstrip(b","))


def _call(tool: dict[str, Any]) -> _Entry:
    given = tool.get("input")
    arguments = given if isinstance(given, dict) else {"input": given}
    about = next((as_text(arguments[key]) for key in (*_TELLING_ARGUMENTS, *arguments) if key in arguments), "")
    return {
        "kind": "call",
        "id": str(tool.get("id")),
        "name": str(tool.get("name"))[:_SHORTEST_TEXT],
        "about": about[:_SHORTEST_TEXT],
        "text": listing(arguments),
    }
