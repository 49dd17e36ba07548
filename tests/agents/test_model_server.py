"""The parts of the scripted model that the agent programs do not use."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

from tests.support.model_server import ModelServer, Reply, call, http_error


def connect(server):
    return closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60))


def post(connection, path, **body):
    connection.request("POST", path, json.dumps({"model": "m", **body}))
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_one_connection_serves_every_api():
    script = [Reply("cut", stop_reason="max_tokens"), call("grade", score=4), http_error(429), "streamed"]
    with ModelServer(script) as server, connect(server) as connection:
        message = json.loads(post(connection, "/v1/messages")[1])
        completion = json.loads(post(connection, "/v1/chat/completions")[1])
        assert post(connection, "/v1/responses")[0] == 429
        stream = post(connection, "/v1/chat/completions", stream=True)[1]
    assert (message["content"][0]["text"], message["stop_reason"]) == ("cut", "max_tokens")
    assert completion["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] == '{"score": 4}'
    chunk, end = stream.strip().split("\n\n")
    assert (json.loads(chunk.removeprefix("data: "))["choices"][0]["delta"]["content"], end) == (
        "streamed",
        "data: [DONE]",
    )
    assert server.tokens["output"] == 11 + 12 + 14


def test_hundreds_of_requests_are_held_at_once():
    everyone = threading.Barrier(300, timeout=60)

    def ask(_):
        with connect(server) as connection:
            return post(connection, "/v1/messages")[0]

    with ModelServer(lambda _: str(everyone.wait())) as server, ThreadPoolExecutor(300) as pool:
        assert set(pool.map(ask, range(300))) == {200}
    assert server.most_at_once == 300
