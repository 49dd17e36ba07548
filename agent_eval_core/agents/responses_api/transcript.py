"""Turns a streamed response into events, text and usage, as it arrives."""

from collections import Counter
from typing import TextIO

from agent_eval_core.agents.codex.shell import read_paths
from agent_eval_core.agents.events import (
    Event,
    assistant_event,
    block_texts,
    event_line,
    tool_call,
    tool_result_event,
)
from agent_eval_core.agents.json_lines import Json, as_count, as_object, as_objects, as_text, as_texts
from agent_eval_core.agents.streaming_agent import Failure, api_failure
from agent_eval_core.agents.usage import usage_of
from agent_eval_core.clock import now
from agent_eval_core.records import Outcome, Usage

_SHELL = "Bash"
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class Transcript:
    def __init__(self, model: str, events: TextIO, stdout: TextIO) -> None:
        self.model = model
        self.has_started = False
        self._events, self._stdout = events, stdout
        self._response: Json = {}
        self._error = ""
        self._items = self._turns = 0
        self._unanswered: set[str] = set()

    def feed(self, line: Json) -> None:
        kind, response = line.get("type"), as_object(line.get("response"))
        self.model = as_text(response.get("model")) or self.model
        if not self.has_started:
            self.has_started = True
            self._log({"type": "system", "subtype": "init", "model": self.model})
        if kind == "response.output_item.done":
            self._add(as_object(line.get("item")))
        elif kind == "error":
            self._error = as_text(line.get("message"))
        elif kind in _ENDINGS:
            self._response = response
            for item in as_objects(response.get("output"))[self._items :]:
                self._add(item)
            self._log({"type": "result", "cost_usd": None, "num_turns": self._turns})

    @property
    def has_ended(self) -> bool:
        return bool(self._response)

    @property
    def failure(self) -> Failure | None:
        status, error = self._response.get("status"), as_object(self._response.get("error"))
        if status == "incomplete":
            reason = as_object(self._response.get("incomplete_details")).get("reason")
            return Failure(Outcome.AGENT_FAILED, f"the response is incomplete: {reason}")
        if error.get("code") == "misalignment_policy_violation":
            return Failure(Outcome.AGENT_FAILED, f"the service stopped the agent: {error.get('message')}")
        if status != "completed":
            return api_failure(as_text(error.get("message")) or self._error or "the response did not complete")
        return api_failure("the service did not run the model's shell call") if self._unanswered else None

    @property
    def usage(self) -> Usage:
        """Tokens are reported only at the end, so a response that was cut short has none."""
        turns = Counter({self.model: self._turns}) if self.has_started else None
        if not (reported := as_object(self._response.get("usage"))):
            return usage_of(None, turns)
        details = as_object(reported.get("input_tokens_details"))
        read, written = as_count(details.get("cached_tokens")), as_count(details.get("cache_write_tokens"))
        tokens = {
            "input": max(as_count(reported.get("input_tokens")) - read - written, 0),
            "output": as_count(reported.get("output_tokens")),
            "cache_read": read,
            "cache_create": written,
        }
        return usage_of({self.model: tokens}, turns)

    def _add(self, item: Json) -> None:
        self._items += 1
        kind, call_id = item.get("type"), as_text(item.get("call_id"))
        if kind == "message":
            self._turns += 1
            text = "".join([*block_texts(item.get("content")), *block_texts(item.get("content"), "refusal")])
            self._stdout.write(f"{text}\n")
            self._log(assistant_event(text))
        elif kind == "reasoning":
            if thinking := "\n\n".join([*block_texts(item.get("summary")), *block_texts(item.get("content"))]):
                self._log(assistant_event(thinking=thinking))
        elif kind == "shell_call":
            self._unanswered.add(call_id)
            self._log(_call_event(call_id, as_texts(as_object(item.get("action")).get("commands"))))
        elif kind == "shell_call_output":
            self._unanswered.discard(call_id)
            self._log(_result_event(call_id, as_objects(item.get("output"))))

    def _log(self, event: Event) -> None:
        self._events.write(event_line({**event, "timestamp": now()}))


def _call_event(call_id: str, commands: list[str]) -> Event:
    paths = [path for command in commands for path in read_paths(command)]
    arguments = {"command": "\n".join(commands), **({"read_paths": paths} if paths else {})}
    return assistant_event(tools=[tool_call(_SHELL, call_id, arguments)])


def _result_event(call_id: str, outputs: list[Json]) -> Event:
    text = "".join(as_text(output.get(stream)) for output in outputs for stream in ("stdout", "stderr"))
    has_failed = any(as_object(output.get("outcome")).get("exit_code") != 0 for output in outputs)
    return tool_result_event(_SHELL, call_id, text, is_error=has_failed)
