"""Reads `claude --output-format stream-json`, and the subagent transcripts that share its format."""

from collections import Counter
from collections.abc import Iterable, Iterator

from agent_eval_core.agents.events import Event, assistant_event, block_texts, tool_call, tool_result_event
from agent_eval_core.agents.json_lines import Json, as_amount, as_count, as_object, as_objects, as_text
from agent_eval_core.agents.stream_reader import StreamReader

_ERROR_MARKS = ("error", "is_api_error_message", "isApiErrorMessage")


class ClaudeReader(StreamReader):
    def __init__(self, *, knows_prices: bool = True) -> None:
        super().__init__()
        self._knows_prices = knows_prices
        self.init: Json = {}
        self.result: Json = {}
        """The latest, unless the main agent has gone on since. Its totals cover all before it, subagents too."""
        self.denials: dict[str, Json] = {}
        self.turns: Counter[str] = Counter()
        """Replies by model."""
        self.task_calls: dict[str, str] = {}
        """The id of the tool call that started each subagent."""
        self._tasks: set[str] = set()
        self._expects_a_turn = True
        self._latest_root_reply: str | None = None
        # A subagent's transcript repeats what the stream showed of it.
        self._subagent_lines: set[str] = set()
        self._subagent_replies: set[str] = set()
        self._open_calls: dict[str, Json] = {}

    @staticmethod
    def recognises(line: Json) -> bool:
        kind = line.get("type")
        is_message = kind in ("assistant", "user") and "message" in line
        return "session_id" in line and (is_message or (kind in ("system", "result") and "subtype" in line))

    @property
    def is_finished(self) -> bool:
        return not (self._expects_a_turn or self._tasks)

    def _translate(self, line: Json) -> Iterable[Event]:
        if _origin(line) and (line_id := as_text(line.get("uuid"))):
            if line_id in self._subagent_lines:
                return ()
            self._subagent_lines.add(line_id)
        match line.get("type"):
            case "assistant":
                return self._assistant(line)
            case "user":
                return self._tool_results(line)
            case "system":
                return [self._system(line)]
            case "result":
                return [self._result(line)]
        return ()

    def _assistant(self, line: Json) -> Iterator[Event]:
        message, origin = as_object(line.get("message")), _origin(line)
        content, model, reply_id = message.get("content"), as_text(message.get("model")), as_text(message.get("id"))
        text = as_text(content) or "\n".join(block_texts(content))
        if not model.startswith("<"):
            self._count_reply(model, reply_id, is_root=not origin)
        elif any(map(line.get, _ERROR_MARKS)) or text.startswith("API Error"):
            self.api_error = text
            return
        calls = [
            tool_call(as_text(block.get("name")), as_text(block.get("id")), as_object(block.get("input")))
            for block in as_objects(content)
            if block.get("type") == "tool_use"
        ]
        self._open_calls.update({call["id"]: call for call in calls})
        event = assistant_event(text, calls, "\n".join(block_texts(content, "thinking")))
        yield {**event, **({"_msg_id": reply_id} if reply_id else {}), **origin}

    def _count_reply(self, model: str, reply_id: str, *, is_root: bool) -> None:
        """A reply comes as one line for each of its blocks."""
        self.model_has_replied, self.api_error = True, ""
        if reply_id != self._latest_root_reply and reply_id not in self._subagent_replies:
            self.turns[model] += 1
        if is_root:
            self._latest_root_reply = reply_id
            self.result, self._expects_a_turn = {}, True
        else:
            self._subagent_replies.add(reply_id)

    def _tool_results(self, line: Json) -> Iterator[Event]:
        for block in as_objects(as_object(line.get("message")).get("content")):
            if block.get("type") == "tool_result":
                call_id = as_text(block.get("tool_use_id"))
                name = self._open_calls.pop(call_id, {}).get("name", "")
                event = tool_result_event(name, call_id, block.get("content"), is_error=bool(block.get("is_error")))
                yield {**event, **_origin(line)}

    def _system(self, line: Json) -> Event:
        event = {"type": "system", "subtype": as_text(line.get("subtype"))}
        task_id, call_id = as_text(line.get("task_id")), as_text(line.get("tool_use_id"))
        match event["subtype"]:
            case "init":
                self.init, self._expects_a_turn = self.init or line, True
                event["model"] = as_text(line.get("model"))
            case "api_retry":
                self.api_error = f"{line.get('error_status') or 'no response'} ({line.get('error')})"
            case "permission_denied":
                # The result lists it again, but a run that is killed has no result.
                self._deny({**line, "tool_input": self._open_calls.get(call_id, {}).get("input")})
            case "task_started":
                self.task_calls[task_id] = call_id
                self._tasks.add(task_id)
            case "task_notification":
                self._tasks.discard(task_id)
                self._expects_a_turn = True  # the main agent is woken to hear of it
            case "background_tasks_changed":
                self._tasks = {as_text(task.get("task_id")) for task in as_objects(line.get("tasks"))}
        return event

    def _result(self, line: Json) -> Event:
        self.result = line
        self._expects_a_turn = bool(line.get("queued_turn_count"))
        for denial in as_objects(line.get("permission_denials")):
            self._deny(denial)
        cost = as_amount(line.get("total_cost_usd")) if self._knows_prices else None
        return {"type": "result", "cost_usd": cost, "num_turns": as_count(line.get("num_turns"))}

    def _deny(self, denial: Json) -> None:
        name, call_id = as_text(denial.get("tool_name")), as_text(denial.get("tool_use_id"))
        arguments = tool_call(name, call_id, as_object(denial.get("tool_input")))["input"]
        self.denials[call_id] = {"tool_name": name, "tool_use_id": call_id, "tool_input": arguments}


def _origin(line: Json) -> dict[str, str]:
    """The fields that mark a subagent's event."""
    return {key: as_text(line[key]) for key in ("parent_tool_use_id", "agent_id") if as_text(line.get(key))}
