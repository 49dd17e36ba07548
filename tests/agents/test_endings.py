"""Programs that hang, stop short or hide a failure."""

import pytest

from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.codex.agent import Codex
from agent_eval_core.agents.events import conversation
from agent_eval_core.agents.streaming_agent import StreamingAgent
from agent_eval_core.errors import UsageError

HANG = "exec sleep 600"


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, "session_id": "s", **fields}


def reply(words, **fields):
    message = {"id": words, "model": "m", "content": [{"type": "text", "text": words}]}
    return {"type": "assistant", "message": message, **fields}


def codex_reply(words):
    return {"type": "item.completed", "item": {"id": words, "type": "agent_message", "text": words}}


INIT = system("init", slash_commands=["greet", "demo:review"])
RESULT = {"type": "result", "subtype": "success", "total_cost_usd": 0.5, "modelUsage": {"m": {"outputTokens": 7}}}
TASK = system("background_tasks_changed", tasks=[{"task_id": "a"}])
RETRY = system("api_retry", error_status=529, error="overloaded")
STARTED = {"type": "turn.started"}
COMPLETED = {"type": "turn.completed", "usage": {"output_tokens": 7}}
RECONNECTING = {"type": "error", "message": "Reconnecting (529)"}
FINISHED = [(ClaudeCode, [INIT, reply("Done."), RESULT]), (Codex, [STARTED, codex_reply("Done."), COMPLETED])]


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(StreamingAgent, "exit_grace", 0.1)


@pytest.mark.parametrize(("kind", "lines"), FINISHED)
def test_a_program_that_hangs_after_its_result_keeps_the_result(bench, kind, lines):
    result = bench.run(bench.agent(kind, timeout=600), lines, HANG).result
    assert (result.outcome, result.exit_code, result.token_usage["output"]) == ("completed", 0, 7)


def test_a_result_stands_when_the_timeout_comes_before_the_grace_is_over(bench, monkeypatch):
    monkeypatch.setattr(StreamingAgent, "exit_grace", 600)
    assert bench.run(bench.agent(ClaudeCode, timeout=2), [INIT, RESULT], HANG).result.outcome == "completed"


@pytest.mark.parametrize(
    "pending",
    [
        [TASK, RESULT],
        [TASK, RESULT, system("task_notification", task_id="a")],
        [{**RESULT, "queued_turn_count": 1}],
    ],
)
def test_an_interim_result_does_not_end_the_program(bench, pending):
    call = bench.run(bench.agent(ClaudeCode), [INIT, *pending], "sleep 0.6; touch went-on")
    assert (call.workspace / "went-on").exists()


def test_an_interim_result_is_not_taken_for_the_total(bench):
    result = bench.run(bench.agent(ClaudeCode), [INIT, reply("Started."), RESULT, INIT, reply("More.")]).result
    assert (result.outcome, result.cost_usd, result.token_usage, result.num_turns) == ("agent_failed", None, None, 2)


@pytest.mark.parametrize(("kind", "lines"), FINISHED)
def test_exit_0_without_a_result_is_a_failure(bench, kind, lines):
    for printed in ([], lines[:-1]):
        result = bench.run(bench.agent(kind), printed).result
        assert (result.outcome, result.exit_code, result.token_usage) == ("agent_failed", 1, None)


@pytest.mark.parametrize(("kind", "lines"), FINISHED)
def test_a_good_result_does_not_excuse_a_bad_exit_code(bench, kind, lines):
    result = bench.run(bench.agent(kind), lines, "exit 3").result
    assert (result.outcome, result.exit_code) == ("agent_failed", 3)


@pytest.mark.parametrize(
    ("stderr", "killed"),
    [
        ("Background tasks still running after 600s; terminating.", 0),
        ("Background tasks still running 600s after the last turn; stopping them.", 0),
        ("", 1),
    ],
)
def test_killed_background_tasks_are_a_failure(bench, stderr, killed):
    lines = [INIT, TASK, RESULT | {"subagent_stats": {"killed": {"system": killed}}}]
    result = bench.run(bench.agent(ClaudeCode), lines, f"echo '{stderr}' >&2").result
    assert (result.outcome, result.exit_code, result.cost_usd) == ("agent_failed", 1, 0.5)


def test_a_rate_limit_behind_exit_0_is_unmeasured(bench):
    limited = {**RESULT, "is_error": True, "result": "API Error: 429"}
    result = bench.run(bench.agent(ClaudeCode), [INIT, reply("Working."), limited]).result
    assert (result.outcome, result.exit_code, result.error) == ("unmeasured", 1, "model API error: API Error: 429")


@pytest.mark.parametrize(
    ("kind", "lines", "outcome"),
    [
        (ClaudeCode, [INIT, RETRY], "unmeasured"),
        (ClaudeCode, [INIT, RETRY, reply("Working.")], "agent_failed"),
        (Codex, [STARTED, RECONNECTING], "unmeasured"),
        (Codex, [STARTED, RECONNECTING, codex_reply("Working.")], "agent_failed"),
    ],
)
def test_a_timeout_is_the_agents_only_if_the_model_ever_answered(bench, kind, lines, outcome):
    call = bench.run(bench.agent(kind, timeout=1.5), lines, HANG)
    assert (call.result.outcome, call.result.exit_code) == (outcome, -1)
    assert conversation(call.events) == ("Working." if outcome == "agent_failed" else "")


def test_an_unknown_skill_stops_the_program(bench):
    result = bench.run(bench.agent(ClaudeCode, skill="gret", timeout=600), [INIT], HANG).result
    assert (result.outcome, result.exit_code, result.stops_run) == ("unmeasured", 1, True)
    assert result.error == "unknown skill 'gret'; did you mean 'greet'?"


@pytest.mark.parametrize(
    ("prompt", "outcome"),
    [
        ("/review it", "completed"),
        ("/usr is full", "completed"),
        ("/a/b.py fails", "completed"),
        ("/nope", "unmeasured"),
    ],
)
def test_a_command_in_a_prompt_must_exist_too(bench, prompt, outcome):
    result = bench.run(bench.agent(ClaudeCode), [INIT, RESULT], text=prompt).result
    assert (result.outcome, result.stops_run) == (outcome, False)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"additional_directories": []}, "ignored all its settings"),
        ({"plugin_errors": [{"message": "bad hooks"}]}, "a plugin did not load: bad hooks"),
        ({"mcp_servers": [{"name": "plugin:demo:db", "status": "failed"}]}, "plugin:demo:db did not start"),
    ],
)
def test_settings_or_a_plugin_that_did_not_load_leave_the_trial_unmeasured(bench, fault, words):
    result = bench.run(bench.agent(ClaudeCode), [INIT | fault, RESULT]).result
    assert result.outcome == "unmeasured"
    assert words in result.error


def test_a_denial_is_kept_when_no_result_comes(bench):
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "rm x"}}
    lines = [INIT, {"type": "assistant", "message": {"content": [use]}}]
    lines.append(system("permission_denied", tool_name="Bash", tool_use_id="t"))
    denials = bench.run(bench.agent(ClaudeCode), lines).result.permission_denials
    assert denials == [{"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "rm x"}}]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_missing_or_broken_program_says_how_to_install_it(bench, monkeypatch, kind):
    monkeypatch.setenv("PATH", str(bench.bin))
    agent = bench.agent(kind)
    with pytest.raises(UsageError, match=f"not on PATH.*npm install -g {kind.npm_package}"):
        agent.version()
    bench.install(kind.program, "exit 1")
    with pytest.raises(UsageError, match="does not run"):
        agent.version()
    bench.install(kind.program, "echo 'tool 1.2.3 (beta)'")
    assert agent.version() == "1.2.3"
