import json
import math
import signal
import sys

from mlflow.entities import AssessmentSource, Feedback

from tests.support.project import ECHO_AGENT, RIGHT
from tests.support.streams import claude_stream

METRICS = {
    "cost_usd": 0.5,
    "token_usage": {"input": 7, "output": 3, "cache_read": 10},
    "per_model_usage": {"opus[1m]": {"input": 7}},
}
JUDGES = [
    RIGHT,
    {"name": "score", "check": "return len(outputs['inputs']) / 4, 'nul \\0 and \\ud800'"},
    {"name": "odd (name)/..", "check": "return outputs['output_content'] == 'a' or 1 / 0, 'x' * 9000"},
    {"name": "never", "if": "False", "check": "return True, ''"},
]
# Kills the harness just before its nth request to a path.
DIES_AT = """
import http.client, itertools, os, sys
from agent_eval_core.cli.main import main
ending, last = sys.argv.pop(1), int(sys.argv.pop(1))
requests, send = itertools.count(1), http.client.HTTPConnection.putrequest
def put(connection, method, path, **options):
    if path.endswith(ending) and next(requests) == last:
        os.kill(os.getpid(), 9)
    send(connection, method, path, **options)
http.client.HTTPConnection.putrequest = put
sys.exit(main())
"""


def with_events(project, tool_calls=2):
    project.write({"stream.jsonl": claude_stream(tool_calls, result="nul \0")})
    project.agent(f"{ECHO_AGENT}; cat {project.root}/stream.jsonl; echo '{json.dumps(METRICS)}' > output/metrics.json")


def check_whole_run(project, experiment):
    """Also run against the other kinds of store."""
    with_events(project)
    project.configure(thresholds={"never": {"min_pass_rate": 1}})
    run = project.run("--run-id", "x", "--model", "opus[1m]", judges=JUDGES, mlflow={"tags": {"team (eu)": "docs"}})
    assert run.exit_code == 3, run
    tracked = experiment.runs["x"]
    assert tracked.info.run_id in run.stdout
    assert (tracked.info.status, tracked.data.params["model"], tracked.data.tags["verdict"]) == (
        "FINISHED",
        "opus[1m]",
        "incomplete",
    )
    assert (tracked.data.tags["regressions_detected"], tracked.data.tags["num_judges"]) == ("unknown", "4")
    metrics = tracked.data.metrics
    assert [
        metrics[name] for name in ("right/pass_rate", "right/scored_cases", "cost_usd", "tokens/input", "gate_passed")
    ] == [1, 2, 1, 14, 0]
    assert 0 < metrics["right/interval_low"] < metrics["right/interval_high"] == 1
    assert [value for name, value in metrics.items() if name.startswith("model/opus_1m_")] == [14]
    assert experiment.verdicts("x", "b") == {
        "right": True,
        "score": 2.75,
        "odd (name)/..": "ZeroDivisionError: division by zero (check, line 1)",
        "never": None,
        "agent_completed": True,
    }
    trace = experiment.traces("x")["a"]
    assert (trace.info.token_usage["total_tokens"], trace.info.cost["total_cost"]) == (20, 0.5)
    assert (trace.info.request_preview, trace.info.response_preview) == ("a: a", "Done.")
    root, *others = sorted(trace.data.spans, key=lambda span: (span.parent_id is not None, span.start_time_ns))
    assert (root.inputs, root.outputs["files"]["output/answer.txt"]) == ({"case": "a", "input": {"word": "a"}}, "a")
    assert [(span.span_type, span.end_time_ns - span.start_time_ns) for span in others] == [
        (kind, 10**9) for kind in ("LLM", "TOOL", "LLM", "TOOL", "LLM")
    ]
    assert others[1].inputs == {"command": "make step-0"}
    artifacts = {each.path for each in experiment.client.list_artifacts(tracked.info.run_id)}
    assert artifacts >= {"report.html", "summary.yaml", "per_case_results.json", "run.tar.gz"}
    before = experiment.counts()
    assert before == {"runs": 1, "traces": 2, "spans": 12, "assessments": 10, "records": 2, "inputs": 2, "points": 1}
    assert project.call("mlflow", "sync", "x").exit_code == 0
    assert experiment.counts() == before


def test_a_run_arrives_whole_and_a_second_sync_changes_nothing(project, experiment):
    check_whole_run(project, experiment)


def test_a_sync_that_is_killed_is_completed_by_the_next(project, experiment):
    with_events(project)
    project.cases(*"abcde")
    project.run("--run-id", "x", "--no-mlflow")
    project.write({"dies.py": DIES_AT})
    for place in (("log-batch", "1"), ("/mlflow/traces", "3"), ("/v1/traces", "1"), ("run.tar.gz", "1")):
        killed = project.wait(project.start("mlflow", "sync", "x", command=[sys.executable, "dies.py", *place]))
        assert killed.exit_code == -signal.SIGKILL
        assert experiment.runs["x"].info.status == "RUNNING"
    assert project.call("mlflow", "sync", "x").exit_code == 0
    assert experiment.counts() == {
        "runs": 1,
        "traces": 5,
        "spans": 30,
        "assessments": 10,
        "records": 5,
        "inputs": 2,
        "points": 1,
    }


def test_a_rescore_updates_values_and_keeps_what_others_added(project, experiment):
    project.run("--run-id", "x", judges=[RIGHT, {"name": "old", "check": "return 5, ''"}])
    experiment.annotate("x", "a", Feedback("tone", "warm", source=AssessmentSource("HUMAN", "reviewer-1")))
    project.checks(right="return not outputs['files'], 'stricter'")
    assert project.call("score", "x").exit_code == 0
    assert experiment.verdicts("x", "a") == {"right": False, "agent_completed": True, "tone": "warm"}
    data = experiment.runs["x"].data
    assert (data.metrics["right/pass_rate"], math.isnan(data.metrics["old/mean"])) == (0, True)
    assert data.tags["config_hash"] != data.params["config_hash"]


def test_a_trial_that_is_run_again_replaces_its_trace(project, experiment):
    run = project.run(
        "--run-id", "x", hooks={"before_each": [{"command": f"[ $CASE_ID = a -o -e {project.root}/ready ]"}]}
    )
    assert (run.exit_code, experiment.verdicts("x", "b")["right"][:11]) == (3, "unmeasured:")
    experiment.annotate("x", "b", Feedback("note", "flaky", source=AssessmentSource("HUMAN", "reviewer-1")))
    project.write({"ready": ""})
    assert project.run("--resume").exit_code == 0
    assert experiment.verdicts("x", "b") == {"right": True, "agent_completed": True, "note": "flaky"}
    assert [len(trace.data.spans) for trace in experiment.traces("x").values()] == [1, 1]


def test_each_condition_is_a_run_whose_trials_pair_with_the_others(project, experiment):
    run = project.run("--run-id", "x", matrix={"factors": {"word": ["a", "z"]}, "replications": 2})
    runs = experiment.runs
    assert {name: each.data.metrics["right/pass_rate"] for name, each in runs.items()} == {
        "x": 0.25,
        "x word-a": 0.5,
        "x word-z": 0,
    }
    assert runs["x word-z"].data.tags["mlflow.parentRunId"] == runs["x"].info.run_id
    assert f"compareRuns={runs['x word-z'].info.run_id}" in run.stdout
    previews = [
        sorted(trace.info.request_preview for trace in experiment.traces(name).values())
        for name in ("x word-a", "x word-z")
    ]
    assert previews == [["a (trial 2): a", "a: a", "b (trial 2): b", "b: b"]] * 2


def test_a_trace_larger_than_one_request_arrives_whole(project, experiment):
    with_events(project, tool_calls=2600)
    assert project.run("--run-id", "x", "--cases", "a").exit_code == 0
    assert len(experiment.traces("x")["a"].data.spans) == 5202
