import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_eval_core.agents.profile.telemetry import collect, usage_in
from agent_eval_core.records import Telemetry

RECORDINGS = Path(__file__).parent / "recordings"
TOOLS = (RECORDINGS / "codex-tools.jsonl").read_bytes()


@pytest.fixture
def artifacts(tmp_path):
    (tmp_path / "artifacts").mkdir()
    return tmp_path / "artifacts"


def from_file(artifacts, content=None, file="telemetry.json"):
    if content is not None:
        (artifacts / file).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return collect("json-file", artifacts=artifacts, file=file, stdout=artifacts.parent / "out", command="agent")


def from_codex(artifacts, printed, command="codex exec --json -m gpt-x"):
    if printed is not None:
        (artifacts.parent / "out").write_bytes(printed)
    return collect("codex-jsonl", artifacts=artifacts, file="t.json", stdout=artifacts.parent / "out", command=command)


def test_without_a_collector_nothing_is_read(artifacts):
    (artifacts / "t.json").write_text('{"total_tokens": 5}')
    found = collect("none", artifacts=artifacts, file="t.json", stdout=RECORDINGS / "codex-tools.jsonl", command="")
    assert (found, usage_in(found).token_usage) == (Telemetry(status="unavailable", source="none"), None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_its_figures_and_only_the_call_count_is_derived(artifacts, encoding):
    data = {"prompt_tokens": 7, "completion_tokens": 0, "tool_calls_by_name": {"read": 2, "édit": 1}, "other": None}
    found = from_file(artifacts, json.dumps(data, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    assert (found.status, found.source, found.error) == ("collected", "json-file", None)
    assert (found.total_tokens, found.tool_call_count) == (None, 3)
    assert found.tool_calls_by_name == data["tool_calls_by_name"]
    assert usage_in(found).token_usage == {"input": 7, "output": 0}


@pytest.mark.parametrize("bad", [True, None, -1, "3", float("nan"), float("inf"), [1], 10**30])
@pytest.mark.parametrize("name", ["agent_duration_seconds", "prompt_tokens", "tool_call_count"])
def test_an_invalid_field_is_unknown_and_named(artifacts, name, bad):
    alone = from_file(artifacts, {name: bad})
    beside = from_file(artifacts, {name: bad, "tool_calls_by_name": {"read": 1}})
    assert (alone.status, beside.status, getattr(beside, name)) == ("error", "partial", None)
    assert alone.error == beside.error
    assert alone.error.startswith(f"{name} must be")


@pytest.mark.parametrize(
    ("content", "status", "reason"),
    [
        (None, "unavailable", "did not write telemetry.json"),
        ({"tokens": 3}, "unavailable", "no known field"),
        (b"", "error", "not valid JSON"),
        (b"[" * 100_000, "error", "not valid JSON"),
        ([1], "error", "must hold a JSON object"),
        ({"total_tokens": 1.5, "tool_calls_by_name": {"\ud800": 1}}, "error", "0 or more; tool_calls_by_name must"),
    ],
    ids=range(6),
)
def test_a_file_that_tells_nothing_says_why(artifacts, content, status, reason):
    found = from_file(artifacts, content)
    assert (found.status, found.source, usage_in(found).token_usage) == (status, "json-file", None)
    assert reason in found.error


def test_links_and_pipes_are_not_read(artifacts, tmp_path):
    (tmp_path / "outside.json").write_text('{"total_tokens": 5}')
    (artifacts / "link.json").symlink_to(tmp_path / "outside.json")
    (artifacts / "up").symlink_to(tmp_path)
    (tmp_path / "swapped").symlink_to(tmp_path)
    os.mkfifo(artifacts / "pipe")
    found = [from_file(artifacts, file=name) for name in ("link.json", "up/outside.json", "pipe")]
    found.append(from_file(tmp_path / "swapped", file="outside.json"))
    assert {(each.status, each.total_tokens) for each in found} == {("error", None)}


def test_a_crash_of_the_collector_is_an_error_of_the_adapter(tmp_path):
    (tmp_path / "artifacts").write_text("not a folder")
    found = from_codex(tmp_path / "artifacts", TOOLS)
    assert (found.status, found.source) == ("error", "adapter")


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.sampled_from(list(Telemetry.model_fields)), _JSON, max_size=4))
def test_any_file_gives_telemetry_that_can_be_stored(tmp_path_factory, data):
    found = from_file(tmp_path_factory.mktemp("artifacts"), data)
    assert found.source == "json-file"
    assert Telemetry.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize("printed", [TOOLS, b"\xef\xbb\xbf" + TOOLS.replace(b"\n", b"\r\n\r\n")], ids=["lf", "windows"])
def test_codex_events_give_usage_tools_and_the_last_message(artifacts, printed):
    found = from_codex(artifacts, printed)
    assert found == Telemetry(
        status="collected",
        source="codex-jsonl",
        prompt_tokens=11_000,
        cached_input_tokens=10_000,
        completion_tokens=120,
        total_tokens=11_120,
        reasoning_tokens=12,
        tool_call_count=1,
        tool_calls_by_name={"file_change": 1},
        command_call_count=2,
        model_name="gpt-x",
        evidence_gaps=["codex_output_last_message_missing"],
        codex_events_file="codex-events.jsonl",
        codex_final_message_file="codex-final-message.md",
    )
    assert usage_in(found).token_usage == {"input": 1_000, "output": 120, "cache_read": 10_000}
    assert (artifacts / "codex-events.jsonl").read_bytes() == printed
    assert (artifacts / "codex-final-message.md").read_text() == "Wrote notes.txt."


def test_files_that_codex_wrote_itself_are_kept(artifacts):
    (artifacts / "codex-final-message.md").write_text("its own")
    (artifacts / "codex-events.jsonl").write_bytes(TOOLS)
    found = from_codex(artifacts, b"")
    assert (found.status, found.evidence_gaps) == ("collected", [])
    assert (artifacts / "codex-final-message.md").read_text() == "its own"


def test_nothing_is_written_through_a_link(artifacts, tmp_path):
    (tmp_path / "outside").write_text("mine")
    for name in ("codex-events.jsonl", "codex-final-message.md"):
        (artifacts / name).symlink_to(tmp_path / "outside")
    assert from_codex(artifacts, TOOLS).status == "collected"
    assert (tmp_path / "outside").read_text() == "mine"


@pytest.mark.parametrize(
    ("printed", "status", "gap"),
    [
        (None, "unavailable", "codex_events_missing"),
        (b"\n", "unavailable", "codex_events_empty"),
        (b"I used 500 tokens\n", "error", "codex_events_malformed"),
        (b"warning\n" + TOOLS, "partial", "codex_events_malformed"),
        ((RECORDINGS / "codex-sigterm.jsonl").read_bytes(), "partial", "codex_usage_missing"),
    ],
    ids=range(5),
)
def test_gaps_in_codex_events(artifacts, printed, status, gap):
    found = from_codex(artifacts, printed)
    assert (found.status, found.evidence_gaps[0]) == (status, gap)
    assert found.total_tokens == (11_120 if printed and TOOLS in printed else None)


def test_a_failed_turn_gives_its_reason(artifacts):
    found = from_codex(artifacts, (RECORDINGS / "codex-api-500.jsonl").read_bytes(), "codex exec --json")
    assert "high demand" in found.codex_error_reason
    assert found.evidence_gaps == ["codex_usage_missing", "codex_model_missing", "codex_final_message_missing"]


def test_each_kind_of_tool_has_its_name_and_the_last_usage_counts(artifacts):
    items = [
        {"id": "a", "type": "mcp_tool_call", "server": "docs", "tool": "find"},
        {"id": "b", "type": "collab_tool_call", "tool": "spawn_agent"},
        {"id": "c", "type": "web_search"},
    ]
    events = [{"type": "item.started", "item": item} for item in items]
    events += [{"type": "item.completed", "item": items[0]}, {"type": "turn.completed", "usage": {"input_tokens": 4}}]
    found = from_codex(artifacts, TOOLS + "\n".join(map(json.dumps, events)).encode())
    assert found.tool_calls_by_name == {"file_change": 1, "mcp:docs/find": 1, "collab:spawn_agent": 1, "web_search": 1}
    assert (found.prompt_tokens, found.completion_tokens, found.total_tokens) == (4, None, None)


@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("codex exec --model 'a b' -", "a b"),
        ("codex exec --model=a<{prompt_file}", "a"),
        ("python3 -m wrapper -m a", "a"),
        ('codex exec "use -m b"', "from-events"),
        ("codex exec -m $MODEL", "from-events"),
        ("codex exec it's", "from-events"),
    ],
)
def test_the_model_comes_from_the_command_or_else_the_events(artifacts, command, model):
    assert from_codex(artifacts, b'{"type": "thread.started", "model": "from-events"}', command).model_name == model
