"""What the agent thought and did, as text for a judge."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from agent_eval_core.agents.events import Event, is_root
from agent_eval_core.llm.question import Json
from agent_eval_core.text import one_line

_MAIN_ARGUMENTS = ("file_path", "notebook_path", "command", "pattern", "url", "skill", "query", "path", "description")
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SCRIPT = re.compile(r"(?<![\w.-])[\w.-]+\.(?:sh|py)\b")


def reasoning(events: Sequence[Event]) -> str:
    def parts() -> Iterator[str]:
        for event in filter(is_root, events):
            if event.get("thinking"):
                yield f"[thinking]\n{event['thinking']}\n[/thinking]"
            if event.get("text"):
                yield event["text"]

    return "\n\n".join(parts())


def tool_trace(events: Sequence[Event]) -> str:
    calls = ((call, "" if is_root(event) else "[subagent] ") for event in events for call in event.get("tools", ()))
    return "\n".join(f"{number}. {who}{_described(call)}" for number, (call, who) in enumerate(calls, 1))


def overview(events: Sequence[Event], turns: int | None, cost_usd: float | None) -> str:
    calls = [call for event in events for call in event.get("tools", ())]

    def given(argument: str, *tools: str) -> list[str]:
        inputs = (call["input"] for call in calls if call["name"] in tools)
        return [str(each[argument]) for each in inputs if each.get(argument)]

    read_in_shell = [path for call in calls if call["name"] == "Bash" for path in call["input"].get("read_paths", ())]
    counts = Counter(call["name"] for call in calls).most_common()
    lines = {
        "Turns": "unknown" if turns is None else str(turns),
        "Cost": "unknown" if cost_usd is None else f"${cost_usd:.2f}",
        "Tool calls": _listed(f"{name} x{count}" for name, count in counts),
        "Skills invoked": _listed(given("skill", "Skill")),
        "Scripts run": _listed(_SCRIPT.findall("\n".join(given("command", "Bash")))),
        "Files read": _listed(map(os.path.basename, [*given("file_path", "Read"), *read_in_shell])),
        "Files written": _listed(map(os.path.basename, given("file_path", *_WRITING_TOOLS))),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items())


def _described(call: Json) -> str:
    main = next(filter(None, map(call["input"].get, _MAIN_ARGUMENTS)), None)
    return f"{call['name']}: {one_line(str(main))}" if main else str(call["name"])


def _listed(items: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(items)) or "none"
