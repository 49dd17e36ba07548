import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_eval_core.agents import json_lines
from agent_eval_core.agents.claude_code import outcome
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.codex.rollouts import Rollouts
from agent_eval_core.agents.codex.shell import read_paths
from agent_eval_core.agents.codex.stream import CodexReader
from agent_eval_core.agents.events import LONGEST_TEXT, conversation, event_line, is_root, shortened
from agent_eval_core.agents.json_lines import JsonLines, parse_object, read_objects
from agent_eval_core.agents.streams import read_events

RECORDINGS = Path(__file__).parent / "recordings"
INIT = b'{"type":"system","subtype":"init","session_id":"s","model":"m"}\n'
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def said(*blocks, **fields):
    return json.dumps({"type": "assistant", "message": {"content": blocks}, **fields}).encode() + b"\n"


def text(words):
    return {"type": "text", "text": words}


@pytest.fixture
def events_of(tmp_path):
    def read(*pieces):
        (tmp_path / "stdout").write_bytes(b"".join(pieces))
        events = read_events(tmp_path / "stdout")
        return None if events is None else list(events)

    return read


@pytest.mark.parametrize(
    "printed", [b"", b"plain text\n", b"\xff\xfe\x00", b'{"type": "result", "ok": true}\n', b'["type"]', b'{"type":[]}']
)
def test_other_output_is_not_a_stream(events_of, printed):
    assert events_of(printed) is None


def test_a_missing_file_is_not_a_stream(tmp_path):
    assert read_events(tmp_path / "absent") is None


def test_noise_around_the_lines_is_passed_over(events_of):
    latin = said(text("cafe")).replace(b"cafe", b"caf\xe9")
    deep = b'{"a":' * 100_000 + b"\n"
    events = events_of(b"starting\n", INIT, b'[1]\n{"cut\n', deep, latin, said(text("half \ud83d")).strip())
    assert conversation(events) == "caf\ufffd\n\nhalf ?"


def test_a_call_with_arguments_nested_too_deeply_is_still_seen(events_of):
    use = {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "a", "more": "DEEP"}}
    _, event = events_of(INIT, said(use).replace(b'"DEEP"', b"[" * 600 + b"]" * 600))
    assert event["tools"][0]["input"]["file_path"] == "a"
    assert event_line(event).count("[") <= 100


def test_a_line_is_read_only_once_it_is_whole(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as writer, (tmp_path / "log").open("rb") as file:
        lines = JsonLines(file)
        writer.write(b'{"n": 1}\n{"n"')
        assert list(lines.read(is_final=False)) == [{"n": 1}]
        writer.write(b": 2}\n")
        assert list(lines.read(is_final=False)) == [{"n": 2}]


def test_memory_grows_neither_with_the_log_nor_with_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "LONGEST_LINE", 100_000)
    many = said(text("word " * 1000)) * 2000
    (tmp_path / "stdout").write_bytes(INIT + said(text("x" * 10_000_000)) + many)
    tracemalloc.start()
    count = sum(1 for _ in read_events(tmp_path / "stdout"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2001
    assert peak < 2_000_000


def test_long_inputs_and_results_are_cut_and_say_so(events_of):
    long = "x" * (LONGEST_TEXT + 1)
    use = {"type": "tool_use", "id": "t", "name": "Write", "input": {"content": long, "file_path": "a"}}
    answer = {"type": "tool_result", "tool_use_id": "t", "content": [text(long)]}
    _, call, result = events_of(INIT, said(use), said(answer, type="user"))
    cut, note = long[:-1] + "[truncated]", {"truncated": True, "original_length": len(long)}
    assert call["tools"][0]["input"] == {"content": cut, "file_path": "a", "_truncated": {"content": note}}
    assert result.items() >= {"content": cut, "tool_name": "Write", **note}.items()


@pytest.mark.parametrize("separator", [" ", "\n", '"'])
def test_a_cut_does_not_leave_half_a_secret(separator):
    assert "sk-" not in shortened("x" * (LONGEST_TEXT - 12) + separator + "sk-0123456789abcdefghij")


def test_a_subagent_is_not_part_of_the_conversation(events_of):
    events = events_of(INIT, said(text("a"), parent_tool_use_id="t"), said(text("b"), agent_id="x"), said(text("c")))
    assert [is_root(event) for event in events] == [True, False, False, True]
    assert conversation(events) == "c"


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("/bin/bash -lc 'cat a.md \"b c.md\"'", ["a.md", "b c.md"]),
        ("/bin/zsh -lc \"sed -n '1,$p' docs/a.md\"", ["docs/a.md"]),
        ("sed -n -e 1p a.md", ["a.md"]),
        ("head -n 20 a.md", ["a.md"]),
        ("tail -5 a.md", ["a.md"]),
        ("sed -i s/a/b/ a.md", []),
        ("cat a.md > b.md", []),
        ("cat a.md|wc", []),
        ("cat a.md\nrm b.md", []),
        ("cat 'unclosed", []),
        ("rm a.md", []),
    ],
)
def test_only_a_plain_read_names_its_files(command, paths):
    assert read_paths(command) == paths


def test_codex_tools_get_claude_codes_names(events_of):
    items = [
        {"type": "mcp_tool_call", "server": "db", "tool": "ask", "arguments": {"q": 1}, "error": {"message": "down"}},
        {"type": "web_search", "query": "weather"},
        {"type": "collab_tool_call", "tool": "spawn_agent", "prompt": "Go"},
    ]
    events = events_of(*(json.dumps({"type": "item.completed", "item": item}).encode() + b"\n" for item in items))
    calls = [(tool["name"], tool["input"]) for event in events for tool in event.get("tools", ())]
    assert calls == [("mcp__db__ask", {"q": 1}), ("WebSearch", {"query": "weather"}), ("spawn_agent", {"prompt": "Go"})]
    assert (events[1]["content"], events[1]["is_error"]) == ("down", True)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=3,
)
REAL_LINES = [line for path in sorted(RECORDINGS.glob("*.jsonl")) for line in read_objects(path)]


def damaged(value, random, junk):
    if random.random() < 0.15:
        return random.choice(junk)
    if isinstance(value, dict):
        return {key: damaged(item, random, junk) for key, item in value.items()}
    return [damaged(item, random, junk) for item in value] if isinstance(value, list) else value


@quick
@given(st.randoms(use_true_random=True), st.lists(ANY_JSON, min_size=1, max_size=4))
def test_json_of_any_shape_is_read_without_raising(random, junk):
    claude, codex = ClaudeReader(), CodexReader()
    for line in random.sample(REAL_LINES, 30):
        parsed = parse_object(json.dumps(damaged(line, random, junk)).encode())
        events = [*claude.feed(parsed), *codex.feed(parsed), *codex.close()]
        conversation(events).encode()
        "".join(map(event_line, events)).encode()
        outcome.usage(claude)
        outcome.setup_failure(claude, ["greet"], stops_run=True)
        outcome.result_failure(claude.result, "")
    Rollouts(RECORDINGS, codex).usage("model")


@quick
@given(st.binary(max_size=40), st.text(max_size=20))
def test_any_bytes_and_any_command_are_read_without_raising(noise, command):
    assert isinstance(parse_object(b'{"a":"' + noise + b'"}'), dict)
    assert isinstance(read_paths(f"cat {command}"), list)
