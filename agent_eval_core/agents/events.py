"""The flat event list that every agent's stream becomes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agent_eval_core.agents.json_lines import Json, as_objects, as_text

Event = dict[str, Any]
"""One entry of `events.json`; docs/judges.md lists the fields."""

LONGEST_TEXT = 50_000
_LONGEST_SECRET = 4_000
_CUT_MARK = "[truncated]"


def is_root(event: Event) -> bool:
    """Whether the event is the main agent's own, and not a subagent's."""
    return not (event.get("parent_tool_use_id") or event.get("agent_id"))


def conversation(events: Iterable[Event]) -> str:
    """What the main agent said, with a blank line between its texts."""
    said = (event.get("text") for event in events if event.get("type") == "assistant" and is_root(event))
    return "\n\n".join(text for text in said if text)


def event_line(event: Event) -> str:
    return json.dumps(event, ensure_ascii=False) + "\n"


def assistant_event(text: str = "", tools: Iterable[Json] = (), thinking: str = "") -> Event:
    return {"type": "assistant", "text": text, "tools": list(tools), **({"thinking": thinking} if thinking else {})}


def tool_call(name: str, call_id: str, arguments: Mapping[str, Any]) -> Json:
    long = {key: value for key, value in arguments.items() if isinstance(value, str) and len(value) > LONGEST_TEXT}
    kept = {**arguments, **{key: shortened(value) for key, value in long.items()}}
    if long:
        kept["_truncated"] = {key: _cut_note(value) for key, value in long.items()}
    return {"name": name, "id": call_id, "input": kept}


def tool_result_event(name: str, call_id: str, content: object, *, is_error: bool) -> Event:
    """`content` is a string or a list of content blocks."""
    text = content if isinstance(content, str) else "\n".join(block_texts(content))
    return {
        "type": "tool_result",
        "tool_use_id": call_id,
        "tool_name": name,
        "content": shortened(text),
        "is_error": is_error,
        **(_cut_note(text) if len(text) > LONGEST_TEXT else {}),
    }


def block_texts(blocks: object, field: str = "text") -> Iterator[str]:
    return filter(None, (as_text(block.get(field)) for block in as_objects(blocks)))


def shortened(text: str, limit: int = LONGEST_TEXT) -> str:
    """Cut between words where it can be: redaction would not recognise half of a secret."""
    if len(text) <= limit:
        return text
    earliest = max(limit - _LONGEST_SECRET, 0)
    for separators in (" \t\r\n", "\"',;"):
        if end := 1 + max(text.rfind(separator, earliest, limit) for separator in separators):
            return text[:end] + _CUT_MARK
    return text[:limit] + _CUT_MARK


def _cut_note(text: str) -> Json:
    return {"truncated": True, "original_length": len(text)}
