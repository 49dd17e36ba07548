"""A scripted model on loopback: Anthropic Messages (also as Vertex and Bedrock), OpenAI Responses, chat completions.

with ModelServer([call("Bash", command="ls"), "Done."]) as model:
    ...  # point a client at model.url (Anthropic) or model.openai_url
    assert model.tokens["output"] == ...
"""

import json
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit


class ToolCall(NamedTuple):
    name: str
    input: dict[str, Any] | str
    """A string calls a free-form tool of the Responses API."""
    namespace: str | None = None


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[ToolCall] = ()
    status: int = 200
    """Any other is an HTTP error whose message is `text`."""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    stop_reason: str | None = None
    """Anthropic's word, such as `max_tokens` or `refusal`. It is translated for the other APIs."""
    cost: float | None = None
    """As OpenRouter reports it in a chat completion."""


def call(tool, /, **arguments):
    return Reply(calls=[ToolCall(tool, arguments)])


def verdict(rationale="Because.", /, **fields):
    """A judge's answer as text, such as `verdict(score=4)`."""
    return json.dumps({"rationale": rationale, **fields})


def http_error(status, message="", **reply):
    return Reply(message or f"scripted {status}", status=status, **reply)


@dataclass(frozen=True)
class Request:
    number: int
    """From 1, in order of arrival."""
    path: str
    headers: Mapping[str, str]
    """With lower-case names."""
    body: dict[str, Any]

    @property
    def model(self):
        in_path = re.search(r"/models?/([^/]+)(:rawPredict|/invoke)$", self.path)
        return unquote(in_path[1]) if in_path else self.body.get("model")

    @property
    def text(self):
        """Every string in the body, so that a test need not know where an API puts what."""
        return "\n".join(_strings(self.body))

    @property
    def tool_results(self):
        """The text of each tool result so far. Its length says how far the conversation has come."""
        items = [*self.body.get("messages", ()), *self.body.get("input", ())]
        items = [item for item in items if isinstance(item, dict)]
        blocks = [block for item in items if isinstance(item.get("content"), list) for block in item["content"]]
        return [
            "\n".join(_strings(part.get("content", part.get("output"))))
            for part in (*items, *blocks)
            if part.get("role") == "tool" or part.get("type", "").endswith(("tool_result", "call_output"))
        ]


Script = Sequence[Reply | str] | Callable[[Request], Reply | str]


def in_turn(*replies):
    """A script that every conversation goes through from the start, however many run at once."""
    return lambda request: replies[min(len(request.tool_results), len(replies) - 1)]


class ModelServer:
    """Answers from `script`: a function of the request, or a list whose last entry repeats. A string is a text."""

    def __init__(self, script: Script = ("Done.",)):
        self.script = script
        self.requests: list[Request] = []
        self.tokens_by_model: dict[str, Counter[str]] = {}
        self.most_at_once = 0
        self.accepts_at_once: int | None = None
        """Calls beyond it get HTTP 429. They are counted in `turned_away`, and are not among `requests`."""
        self.turned_away = 0
        self.analyses: list[Request] | None = None
        """If it is a list, the requests for `analysis.md` go there with a fixed reply, and count nowhere else."""
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._script_errors: list[Exception] = []
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.openai_url = f"{self.url}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._script_errors:
            raise self._script_errors[0]

    @property
    def tokens(self):
        """All that was sent, as `input` (without cached tokens), `output`, `cache_read` and `cache_create`."""
        return dict(sum(self.tokens_by_model.values(), Counter()))

    def _receive(self, path, headers, body):
        with self._lock:
            request = Request(len(self.requests) + 1, path, headers, body)
            if self.analyses is not None and "next_steps" in request.text:
                self.analyses.append(request := replace(request, number=0))
                return request, Reply(json.dumps({"summary": "It went well.", "findings": [], "next_steps": []}))
            if self._at_once == self.accepts_at_once:
                self.turned_away += 1
                return request, http_error(429)
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = self._scripted(request)
        self._closing.wait(reply.delay)
        with self._lock:
            self._at_once -= 1
        return request, reply

    def _scripted(self, request):
        script = self.script
        try:
            reply = script(request) if callable(script) else script[min(request.number, len(script)) - 1]
        except Exception as error:
            self._script_errors.append(error)
            return http_error(400, f"the script raised {error!r}")
        return Reply(reply) if isinstance(reply, str) else reply

    def _charge(self, request):
        """No two replies cost the same, so one that is counted twice cannot stand in for one that is missed."""
        n = request.number
        tokens = Counter(input=100 + n, output=10 + n, cache_read=1000 + n)
        if request.path.endswith("/messages"):
            tokens["cache_create"] = 200 + n
        if n:
            with self._lock:
                self.tokens_by_model.setdefault(request.model, Counter()).update(tokens)
        return tokens


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024
    model: ModelServer

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # clients are killed on purpose
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        # 426 makes a client that tries a WebSocket first fall back to HTTP at once.
        self._send(426 if self.headers.get("Upgrade") else 404, "")

    def do_HEAD(self):
        self._send(404, "")

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        api = _APIS.get(re.split("[/:]", path)[-1])
        if not api:
            self._send(404, "")
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, reply = self.server.model._receive(path, headers, json.loads(content))
        if reply.status != 200:
            error = {"type": "error", "error": {"type": "scripted_error", "message": reply.text}}
            self._send(reply.status, json.dumps(error), reply.headers)
            return
        whole = api.whole(request, reply, self.server.model._charge(request))
        if request.body.get("stream"):
            self._send(200, "".join(map(_server_sent, api.streamed(whole))), reply.headers, "text/event-stream")
        else:
            self._send(200, json.dumps(whole), reply.headers)

    def _send(self, status, text, headers=None, content_type="application/json"):
        content = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _calls_by_id(request, reply):
    return [(f"call_{request.number}_{index}", tool) for index, tool in enumerate(reply.calls)]


def _message(request, reply, tokens):
    texts = [{"type": "text", "text": reply.text}] if reply.text else []
    uses = [
        {"type": "tool_use", "id": call_id, "name": tool.name, "input": tool.input}
        for call_id, tool in _calls_by_id(request, reply)
    ]
    return {
        "id": f"msg_{request.number}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": texts + uses,
        "stop_reason": reply.stop_reason or ("tool_use" if uses else "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": tokens["input"],
            "output_tokens": tokens["output"],
            "cache_read_input_tokens": tokens["cache_read"],
            "cache_creation_input_tokens": tokens["cache_create"],
        },
    }


def _message_events(message):
    opening = {**message, "content": [], "stop_reason": None, "usage": {**message["usage"], "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": message["usage"]["output_tokens"]}}
    yield {"type": "message_stop"}


def _response(request, reply, tokens):
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message = {"type": "message", "id": f"msg_{request.number}", "role": "assistant", "content": content}
    cut = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(reply.stop_reason)
    return {
        "id": f"resp_{request.number}",
        "object": "response",
        "created_at": 0,
        "model": request.model,
        "status": "incomplete" if cut else "completed",
        "incomplete_details": cut and {"reason": cut},
        "output": [message] * bool(reply.text) + [_response_call(*pair) for pair in _calls_by_id(request, reply)],
        "usage": {
            "input_tokens": tokens["input"] + tokens["cache_read"],
            "input_tokens_details": {"cached_tokens": tokens["cache_read"]},
            "output_tokens": tokens["output"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens.total(),
        },
    }


def _response_call(call_id, tool):
    item = {"call_id": call_id, "name": tool.name, **({"namespace": tool.namespace} if tool.namespace else {})}
    if isinstance(tool.input, str):
        return {"type": "custom_tool_call", **item, "input": tool.input}
    return {"type": "function_call", **item, "arguments": json.dumps(tool.input)}


def _response_events(response):
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _completion(request, reply, tokens):
    calls = [
        {"id": call_id, "type": "function", "function": {"name": tool.name, "arguments": json.dumps(tool.input)}}
        for call_id, tool in _calls_by_id(request, reply)
    ]
    message = {"role": "assistant", "content": reply.text or None, **({"tool_calls": calls} if calls else {})}
    cut = {"max_tokens": "length", "refusal": "content_filter"}.get(reply.stop_reason)
    return {
        "id": f"chatcmpl_{request.number}",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": cut or ("tool_calls" if calls else "stop")}],
        "usage": {
            "prompt_tokens": tokens["input"] + tokens["cache_read"],
            "prompt_tokens_details": {"cached_tokens": tokens["cache_read"]},
            "completion_tokens": tokens["output"],
            **({} if reply.cost is None else {"cost": reply.cost}),
            "total_tokens": tokens.total(),
        },
    }


def _completion_events(completion):
    (choice,) = completion["choices"]
    delta = choice["message"]
    for index, tool in enumerate(delta.get("tool_calls", ())):
        tool["index"] = index
    choices = [{"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}]
    yield json.dumps({**completion, "object": "chat.completion.chunk", "choices": choices})
    yield "[DONE]"


class _Api(NamedTuple):
    whole: Callable
    streamed: Callable


_APIS = {
    **dict.fromkeys(("messages", "rawPredict", "invoke"), _Api(_message, _message_events)),
    "responses": _Api(_response, _response_events),
    "completions": _Api(_completion, _completion_events),
}
