import json

import pytest

from agent_eval_core.agents.events import assistant_event, tool_call, tool_result_event
from agent_eval_core.judges.builtins import consulted_docs, cost_budget, tool_call_validation


def call(name, *, failed=False, parent=None, **arguments):
    call_id = f"{name}{arguments}"
    events = [
        assistant_event(tools=[tool_call(name, call_id, arguments)]),
        tool_result_event(name, call_id, "it said so", is_error=failed),
    ]
    return [{**event, "parent_tool_use_id": parent} for event in events]


def test_cost_budget():
    assert cost_budget({"cost_usd": 1.0}) == (True, "spent $1 of $1")
    assert cost_budget({"cost_usd": 0.26}, max_cost_usd=0.25)[0] is False
    with pytest.raises(ValueError, match="the cost is unknown"):
        cost_budget({"cost_usd": None})


@pytest.mark.parametrize(
    ("events", "arguments", "passes"),
    [
        (call("Read", file_path="/work/docs/api.md"), {}, True),
        (call("Read", file_path="api.md"), {}, True),
        (call("Read", file_path="/work/mydocs/api.md"), {}, False),
        (call("Read", file_path="/work/mydocs/api.md"), {"match": "basename"}, True),
        (call("Read", file_path="/work/docs/api.md"), {"match": "exact"}, False),
        (call("Read", file_path="./docs/api.md"), {"match": "exact"}, True),
        (call("Read", file_path="docs/api.md", failed=True), {}, False),
        (call("Read", file_path="docs/api.md", parent="1"), {}, True),
        (call("Read", file_path="docs/api.md", parent="1"), {"include_subagents": False}, False),
        (call("Grep", path="docs/api.md"), {}, True),
        (call("Grep", path="docs/api.md"), {"include_grep": False}, False),
        (call("Grep", path="."), {}, False),
        (call("Bash", read_paths=["docs/api.md"]), {}, True),
        (call("Write", file_path="docs/api.md"), {}, False),
        ([], {"preloaded_files": ["docs/api.md"]}, True),
    ],
)
def test_what_counts_as_consulting_a_doc(events, arguments, passes):
    outputs = {"annotations": {"expected_files": ["docs/api.md"]}, "events": events}
    assert consulted_docs(outputs, **arguments)[0] is passes


def test_coverage_of_the_expected_docs():
    outputs = {"annotations": {"expected_files": ["a.md", "b.md"]}, "events": call("Read", file_path="a.md")}
    assert consulted_docs(outputs) == (False, "read 1 of 2 expected files; missed b.md")
    assert consulted_docs(outputs, min_coverage=0.5)[0] is True
    assert consulted_docs({"annotations": {}})[0] is True


@pytest.mark.parametrize(
    ("events", "watched", "value"),
    [
        (call("Read"), [], True),
        (call("Read") + call("Bash", failed=True), [], False),
        (call("Read") + call("Bash", failed=True), ["Read"], True),
        (call("Read") + call("Bash", failed=True, parent="1"), [], True),
        ([], [], None),
    ],
)
def test_tool_call_validation(events, watched, value):
    assert tool_call_validation({"events": events, "tool_calls": [{"name": name} for name in watched]})[0] is value


@pytest.mark.parametrize("judge", [consulted_docs, tool_call_validation])
def test_without_events_a_process_judge_cannot_pass(judge):
    with pytest.raises(ValueError, match=r"needs traces\.events"):
        judge({"annotations": {"expected_files": ["a.md"]}})


def test_builtins_by_name_on_a_real_stream(project, recording):
    project.agent(f"cat {recording('claude-tools')}; echo '{json.dumps({'cost_usd': 0.5})}' > output/metrics.json")
    project.write({"cases/a/annotations.yaml": {"expected_files": ["notes.txt"]}})
    judges = [
        {"name": "cheap", "builtin": "cost_budget", "arguments": {"max_cost_usd": 0.6}},
        {"name": "read", "builtin": "process/consulted_docs"},
        {"name": "clean", "builtin": "tool_call_validation"},
    ]
    run = project.run(judges=judges)
    assert [verdict["value"] for verdict in run.row["verdicts"].values()] == [True, True, False]
    assert "1 of 5 tool calls failed" in run.verdict("clean")["rationale"]
