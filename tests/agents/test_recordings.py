"""Real output of the two programs, replayed through the agents."""

import json
import shlex
from pathlib import Path

import pytest

from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.codex.agent import Codex
from agent_eval_core.agents.events import conversation, is_root
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.streams import read_events

RECORDINGS = Path(__file__).parent / "recordings"
EXPECTED = json.loads((RECORDINGS / "expected.json").read_text())
OUTCOMES = {
    "success": "completed",
    "local_command": "completed",
    "max_turns": "agent_failed",
    "interrupted": "agent_failed",
    "api_error": "unmeasured",
    "refused_to_start": "unmeasured",
    "unknown_command": "unmeasured",
}
CODEX_TOOLS = {"file_change": "Edit", "command_execution": "Bash"}


def replay(bench, name):
    run = EXPECTED[name]
    skill, _, arguments = (
        run["prompt"][1:].partition(" ") if run["prompt"].startswith("/") else (None, "", run["prompt"])
    )
    agent = bench.agent(ClaudeCode if name.startswith("claude") else Codex, skill=skill)
    ending = f"exit {run['exit_code']}" if run["exit_code"] >= 0 else f"kill {run['exit_code']} $$"
    then = f"printf %s {shlex.quote(run['stderr'])} >&2; {ending}"
    # A recording cannot echo the settings that it is given now.
    printed = (RECORDINGS / f"{name}.jsonl").read_bytes().replace(b'"additional_directories":[],', b"")
    return bench.run(agent, printed, then, text=arguments)


def tool_names(events):
    return [tool["name"] for event in events for tool in event.get("tools", ())]


def without_times(events):
    return [{**event, "timestamp": None} for event in events]


def result_text(stdout):
    reader = ClaudeReader()
    for line in read_objects(stdout):
        reader.feed(line)
    return reader.result["result"]


@pytest.mark.parametrize("name", sorted(path.stem for path in RECORDINGS.glob("*.jsonl")))
def test_a_recording_gives_the_true_values(bench, name):
    shown = EXPECTED[name].get("stream_shows", {})
    expected = EXPECTED[name] | shown
    call = replay(bench, name)
    result, events = call.result, call.events

    assert result.outcome == OUTCOMES[expected["outcome"]]
    assert result.stops_run == (expected["outcome"] == "unknown_command")
    assert result.exit_code == (0 if result.outcome == "completed" else expected["exit_code"] or 1)
    assert (result.error is None) == (result.outcome == "completed")
    assert len(result.permission_denials) == expected["denials"]
    assert tool_names(events) == [CODEX_TOOLS.get(tool, tool) for tool in expected["tool_calls"]]
    assert tool_names(event for event in events if not is_root(event)) == expected["subagent_tool_calls"]
    assert all(event["timestamp"] for event in events)

    if expected["outcome"] == "refused_to_start":
        assert expected["stderr"].strip() in result.error
        assert result.token_usage is None
        return
    tokens = expected["tokens"] and {kind.replace("write", "create"): n for kind, n in expected["tokens"].items()}
    assert result.token_usage == tokens
    if name.startswith("claude"):
        # The last reply of a foreground subagent is only in its transcript.
        assert result.num_turns == expected["model_replies"] - (name == "claude-subagent")
    if "final_text" in shown:
        assert result_text(call.logs.stdout) == expected["final_text"]
    elif expected["final_text"]:
        assert conversation(events).rpartition("\n\n")[2] == expected["final_text"]
    elif expected["outcome"] == "api_error":
        assert conversation(events) == ""
    assert without_times(read_events(call.logs.stdout)) == without_times(events)


def test_cost_is_that_of_the_last_result_and_is_not_summed(bench):
    result = replay(bench, "claude-subagent-background").result
    assert result.cost_usd == pytest.approx(0.01375)
    assert result.per_model_usage["claude-sonnet-5-6"]["cost_usd"] == pytest.approx(0.01375)
    assert (result.model, result.per_model_turns) == ("claude-sonnet-5-6", {"claude-sonnet-5-6": 5})


@pytest.mark.parametrize("name", ["claude-sigkill", "codex-tools"])
def test_a_cost_that_was_not_reported_is_unknown(bench, name):
    assert replay(bench, name).result.cost_usd is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("claude-unknown-command", "unknown skill 'no-such-skill'"),
        ("claude-old-unknown-command", "unknown skill 'no-such-skill'"),
        ("claude-no-auth", "model API error: Not logged in"),
        ("claude-max-turns", "turn limit"),
        ("claude-sigkill", "killed by signal 9"),
        ("codex-api-429", "429 Too Many Requests"),
    ],
)
def test_the_error_says_why(bench, name, words):
    assert words in replay(bench, name).result.error


def test_codex_items_become_calls_with_results(bench):
    events = without_times(replay(bench, "codex-tools").events)
    assert events[0]["thinking"] == "Plan the work."
    edit, read, failing = (tool["input"] for event in events for tool in event.get("tools", ()))
    assert (edit["file_path"], read["read_paths"]) == ("/workspace/notes.txt", ["notes.txt"])
    assert "read_paths" not in failing
    results = [(event["content"], event["is_error"]) for event in events if event["type"] == "tool_result"]
    assert results == [("", False), ("alpha\n", False), ("oops\n", True)]
    assert events[-1] == {"type": "result", "cost_usd": None, "num_turns": 1, "timestamp": None}
