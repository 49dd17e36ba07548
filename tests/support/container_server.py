"""A scripted Responses API with hosted containers, on loopback. Each container is a folder.

The model runs the command that the developer message asks for, then each of `commands`, and says "Done."
"""

import json
import re
import subprocess
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ROOT = "/mnt/data"
PAGE = 2
USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 700, "cache_write_tokens": 100},
    "output_tokens": 50,
}


class ContainerServer:
    def __init__(self, folder):
        self.commands = []
        self.ending = {"status": "completed"}
        """None ends the stream with no last event."""
        self.runs_commands = True
        self.extra_files = {}
        """Listed beside the real ones, by path."""
        self.refuses = {}
        """The HTTP status for a stage: create, upload, respond, list, download or delete."""
        self.pauses = {}
        """A function to call before a stage, or before the stream's `end`."""
        self.bodies, self.keys, self.created, self.deleted = {}, set(), [], []
        self.closing = threading.Event()
        self._folder, self._lock = folder, threading.Lock()
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.service = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def create(self, request):
        with self._lock:
            self.created.append(name := f"cntr_{len(self.created)}")
        (self._folder / name).mkdir(parents=True)
        return {"id": name}

    def upload(self, request, container):
        [part] = message_from_bytes(
            f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
        ).get_payload()
        name = f"88e12fa4-{part.get_filename().rpartition('/')[2]}"
        (self._folder / container / name).write_bytes(part.get_payload(decode=True))
        return {"id": "upload", "path": f"{ROOT}/{name}"}

    def list(self, request, container):
        start = int(parse_qs(urlsplit(request.path).query).get("after", ["-1"])[0]) + 1
        files = [{"id": str(index), "path": path} for index, path in enumerate(self._files(container))]
        return {"data": files[start : start + PAGE], "has_more": start + PAGE < len(files)}

    def download(self, request, container, file):
        return [*self._files(container).values()][int(file)]

    def delete(self, request, container):
        self.deleted.append(container)
        return {}

    def respond(self, request):
        body = json.loads(request.body)
        response = {"model": f"{body['model']}-2026", "output": []}
        yield {"type": "response.created", "response": response}
        for item in self._items(body):
            response["output"].append(item)
            yield {"type": "response.output_item.done", "item": item}
        self.pauses.get("end", bool)()
        if self.ending:
            yield {"type": f"response.{self.ending['status']}", "response": response | self.ending | {"usage": USAGE}}

    def _items(self, body):
        folder = self._folder / body["tools"][0]["environment"]["container_id"]
        yield {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Unpack first."}]}
        for number, command in enumerate([re.search("tar .*", body["input"][0]["content"])[0], *self.commands]):
            yield {"type": "shell_call", "call_id": f"call_{number}", "action": {"commands": [command]}}
            if not self.runs_commands:
                return
            ran = subprocess.run(command.replace(ROOT, "."), shell=True, cwd=folder, capture_output=True, text=True)
            outcome = {"type": "exit", "exit_code": ran.returncode}
            output = [{"stdout": ran.stdout, "stderr": ran.stderr, "outcome": outcome}]
            yield {"type": "shell_call_output", "call_id": f"call_{number}", "output": output}
        yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}

    def _files(self, container):
        folder = self._folder / container
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return {f"{ROOT}/{path.relative_to(folder)}": path.read_bytes() for path in paths} | self.extra_files


_STAGES = {
    "POST /v1/containers": "create",
    r"POST /v1/containers/(\w+)/files": "upload",
    "POST /v1/responses": "respond",
    r"GET /v1/containers/(\w+)/files": "list",
    r"GET /v1/containers/(\w+)/files/(\w+)/content": "download",
    r"DELETE /v1/containers/(\w+)": "delete",
}


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_request(self):
        service, line = self.server.service, f"{self.command} {urlsplit(self.path).path}"
        [(stage, match)] = [(stage, match) for path, stage in _STAGES.items() if (match := re.fullmatch(path, line))]
        self.body = service.bodies[stage] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        service.keys.add(key := self.headers["Authorization"].removeprefix("Bearer "))
        service.pauses.get(stage, bool)()
        if status := service.refuses.get(stage):
            self._send(status, "application/json", [json.dumps({"error": {"message": f"refused {key}"}}).encode()])
            return
        answer = getattr(service, stage)(self, *match.groups())
        if stage == "respond":
            self._send(200, "text/event-stream", (f"data: {json.dumps(event)}\n\n".encode() for event in answer))
        else:
            self._send(200, "application/json", [answer if stage == "download" else json.dumps(answer).encode()])

    do_GET = do_POST = do_DELETE = handle_request

    def _send(self, status, content_type, pieces):
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("x-should-retry", "false")
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)
        except ConnectionError:  # clients hang up on purpose
            pass
