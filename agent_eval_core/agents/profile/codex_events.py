"""The `codex-jsonl` collector: the events that `codex exec --json` prints."""

import codecs
import shlex
import shutil
from collections import Counter
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.json_lines import Json, JsonLines, as_object, as_text, is_count
from agent_eval_core.records import Telemetry

EVENTS = "codex-events.jsonl"
FINAL_MESSAGE = "codex-final-message.md"

_SOURCE = "codex-jsonl"
_TOKENS = {
    "prompt_tokens": "input_tokens",
    "cached_input_tokens": "cached_input_tokens",
    "completion_tokens": "output_tokens",
    "reasoning_tokens": "reasoning_output_tokens",
}


class _Events:
    """What is kept of a stream of any length."""

    def __init__(self, path: Path) -> None:
        self.count = self.commands = 0
        self.tools: Counter[str] = Counter()
        self.tokens: dict[str, int] = {}
        self.model = self.provider = self.last_message = self.failure = ""
        self._open_items: set[str] = set()
        with path.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            lines = JsonLines(file)
            for event in lines.read(is_final=True):
                self._add(event)
        self.bad_lines = lines.skipped

    def _add(self, event: Json) -> None:
        self.count += 1
        self.model = as_text(event.get("model")) or self.model
        self.provider = as_text(event.get("model_provider")) or as_text(event.get("provider")) or self.provider
        match event.get("type"):
            case "item.started" | "item.completed":
                self._add_item(as_object(event.get("item")), is_complete=event["type"] == "item.completed")
            case "turn.completed":
                self.tokens, self.failure = _tokens(as_object(event.get("usage"))), ""
            case "turn.failed":
                self.failure = as_text(as_object(event.get("error")).get("message")) or "the turn failed"
            case "error":
                self.failure = as_text(event.get("message"))

    def _add_item(self, item: Json, *, is_complete: bool) -> None:
        """A call counts once, also if it never ended."""
        if item.get("type") == "agent_message":
            self.last_message = as_text(item.get("text")) or self.last_message
        item_id = as_text(item.get("id"))
        is_new = item_id not in self._open_items
        (self._open_items.discard if is_complete else self._open_items.add)(item_id)
        if is_new and item.get("type") == "command_execution":
            self.commands += 1
        elif is_new and (name := _tool_name(item)):
            self.tools[name] += 1


def collect_codex_events(artifacts: Path, stdout: Path, command: str) -> Telemetry:
    artifacts.mkdir(exist_ok=True)
    if not _save_events(artifacts, stdout):
        return Telemetry(source=_SOURCE, error="the agent printed nothing", evidence_gaps=["codex_events_missing"])
    events = _Events(artifacts / EVENTS)
    model = _model_in(command) or events.model or None
    had_message = _has_content(artifacts, FINAL_MESSAGE)
    if not had_message:
        trees.remove(artifacts / FINAL_MESSAGE)
        if events.last_message:
            (artifacts / FINAL_MESSAGE).write_bytes(events.last_message.encode())
    has_message = had_message or bool(events.last_message)
    gaps = {
        "codex_events_empty": not events.count and not events.bad_lines,
        "codex_events_malformed": events.bad_lines,
        "codex_usage_missing": not events.tokens,
        "codex_model_missing": not model,
        "codex_final_message_missing": not has_message,
        "codex_output_last_message_missing": has_message and not had_message,
    }
    return _figures(events).changed(
        model_name=model,
        evidence_gaps=[code for code, is_gap in gaps.items() if is_gap],
        codex_events_file=EVENTS,
        codex_final_message_file=FINAL_MESSAGE if has_message else None,
    )


def _figures(events: _Events) -> Telemetry:
    if not events.count:
        if events.bad_lines:
            return Telemetry(status="error", source=_SOURCE, error="no line is a JSON event; run codex with --json")
        return Telemetry(source=_SOURCE, error="the agent printed no events")
    faults = [f"lines that are not JSON events: {events.bad_lines}"] if events.bad_lines else []
    faults += [] if events.tokens else ["no completed turn reports its usage"]
    return Telemetry(
        status="partial" if faults else "collected",
        source=_SOURCE,
        error="; ".join(faults) or None,
        tool_call_count=events.tools.total(),
        tool_calls_by_name=dict(events.tools),
        command_call_count=events.commands,
        provider_name=events.provider or None,
        codex_error_reason=events.failure or None,
    ).changed(**events.tokens)


def _save_events(artifacts: Path, stdout: Path) -> bool:
    """A command that redirects its events to the file itself keeps them."""
    if not _has_content(stdout.parent, stdout.name) and _has_content(artifacts, EVENTS):
        return True
    trees.remove(artifacts / EVENTS)  # it may be a link to somewhere else
    if stdout.is_file():
        shutil.copyfile(stdout, artifacts / EVENTS)
    return stdout.is_file()


def _has_content(folder: Path, name: str) -> bool:
    return trees.is_direct(folder, name) and (folder / name).is_file() and (folder / name).stat().st_size > 0


def _tokens(usage: Json) -> dict[str, int]:
    tokens = {ours: usage[theirs] for ours, theirs in _TOKENS.items() if is_count(usage.get(theirs))}
    if "prompt_tokens" in tokens and "completion_tokens" in tokens:
        tokens["total_tokens"] = tokens["prompt_tokens"] + tokens["completion_tokens"]
    return tokens


def _tool_name(item: Json) -> str | None:
    match item.get("type"):
        case "mcp_tool_call":
            return f"mcp:{as_text(item.get('server'))}/{as_text(item.get('tool'))}"
        case "collab_tool_call":
            return f"collab:{as_text(item.get('tool'))}"
        case "web_search" | "file_change" as kind:
            return str(kind)
    return None


def _model_in(command: str) -> str | None:
    """Neither the `-m` of `python -m` nor a shell variable names a model."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return None
    for program, flag, value in zip(["", *words], words, [*words[1:], ""], strict=False):
        if flag.startswith("--model="):
            flag, _, value = flag.partition("=")
        if flag == "--model" or (flag == "-m" and not Path(program).name.startswith("python")):
            return None if "$" in value else value
    return None
