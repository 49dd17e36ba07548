import csv
import io
import json
import shutil

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agent_eval_core.exports.formats import FORMATS
from agent_eval_core.store.harness_run import open_run
from tests.support.context_eval import RECORDED, RECORDED_ROWS, recorded_run, run_of_rows

HEADER = (
    "run_id,case_id,agent_name,task_id,variant,trial_index,status,validation_status,confidence,telemetry_status,"
    "telemetry_source,telemetry_error,duration_seconds,agent_duration_seconds,prompt_tokens,cached_input_tokens,"
    "completion_tokens,total_tokens,reasoning_tokens,tool_call_count,command_call_count,tool_calls_by_name,"
    "reasoning_step_count,model_name,provider_name,telemetry_evidence_gaps,codex_events_path,codex_final_message_path,"
    "codex_error_reason,hard_evaluation_status,hard_evaluation_score,hard_evaluation_max_score,"
    "hard_evaluation_passed_checks,hard_evaluation_failed_checks,soft_evaluation_status,changed_files,insertions,"
    "deletions,touched_paths"
)


def records(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def label(text):
    return {"name": "label", "check": f"return {text!r}", "feedback_type": "str"}


def as_json(folder):
    return json.loads("".join(FORMATS["json"](open_run(folder))))


def test_the_csv_of_a_context_eval_run(project):
    header, first, *others = project.call("export", RECORDED).stdout.split("\n")
    assert (header, len(others), others[-1]) == (HEADER, 8, "")
    assert first == (
        "20270102-190046,task-0__baseline__trial-1,sh,task-0,baseline,1,completed,passed,high,unavailable,none,,"
        '1.02,0.02,,,,,,,,,,,,,,,,not_configured,,,,,not_configured,1,34,0,"[""artifacts/out.md""]"'
    )


def test_the_csv_is_the_same_wherever_the_run_is_and_in_any_locale(project, tmp_path):
    project.configure(judges=[label("é ✓")])
    folder = project.run().folder
    project.call("export", folder, "--output", "new/first.csv")
    moved = shutil.move(folder, tmp_path / "elsewhere")
    project.env |= {"LC_ALL": "C", "PYTHONIOENCODING": "latin-1", "TZ": "Asia/Tokyo"}
    with open(tmp_path / "second.csv", "wb") as file:
        project.call("export", moved, stdout=file)
    content = (project.root / "new/first.csv").read_bytes()
    assert content == (tmp_path / "second.csv").read_bytes()
    assert content.endswith("é ✓\n".encode())
    assert b"\r" not in content


def test_our_judges_follow_the_columns_and_an_unfinished_run_has_all_its_trials(project):
    project.checks(right="return True", score="return -2", broken="raise ValueError('no')")
    run = project.run("--run-id", "x", judges=[*project.config["judges"], label("=1+1")])
    project.write({run.folder / "results.jsonl": run.read("results.jsonl").splitlines()[0] + '\n{"case_id": "b'})
    shutil.rmtree(run.folder / "cases/b")
    exported = project.call("export", "x")
    assert exported.exit_code == 0
    assert exported.stdout.startswith(f"{HEADER},judge:right,judge:score,judge:broken,judge:label\n")
    a, b = records(exported.stdout)
    assert (list(a.values())[-4:], list(b.values())[-4:]) == (["true", "-2", "", "'=1+1"], [""] * 4)
    assert (a["status"], b["status"]) == ("completed", "internal_error")
    assert (a["changed_files"], b["duration_seconds"]) == ("", "")
    document = as_json(run.folder)
    assert {name: each["value"] for name, each in document["cases"][0]["verdicts"].items()} == {
        "right": True,
        "score": -2,
        "label": "=1+1",
        "broken": None,
    }
    assert document["agent_summaries"][0]["pass_rate"] is None


@given(st.text(max_size=6) | st.text("=+-@\t\r\n\",' a", max_size=4))
@example("a\rb")
def test_text_stays_in_its_cell_and_is_no_formula(tmp_path_factory, text):
    stored = {"telemetry_error": text, "touched_paths": [text], "tool_calls_by_name": {"b": 1, "a": 2}}
    [record] = records("".join(FORMATS["csv"](open_run(run_of_rows(tmp_path_factory.mktemp("run"), stored)))))
    assert record["telemetry_error"] == (f"'{text}" if text[:1] in set("=+-@\t\r") else text)
    assert (json.loads(record["touched_paths"]), record["tool_calls_by_name"]) == ([text], '{"a":2,"b":1}')


def test_the_json_has_what_was_stored_and_varies_only_in_its_time(project, tmp_path):
    folder = recorded_run(tmp_path / "theirs")
    review = {"case_id": RECORDED_ROWS[0]["case_id"], "decision": "fail", "notes": "too long ✗"}
    (folder / "manual_reviews.json").write_text(json.dumps({"reviews": {review["case_id"]: review}}))
    text = project.call("export", folder, "--format", "json").stdout
    document = json.loads(text)
    assert text == json.dumps(document, indent=2, sort_keys=True) + "\n"
    assert document["exported_at"].endswith("Z")
    assert as_json(shutil.move(folder, tmp_path / "moved")) | {"exported_at": ""} == document | {"exported_at": ""}
    assert [document[f"{kind}_count"] for kind in ("case", "agent", "variant", "task")] == [8, 1, 2, 2]
    assert document["run"]["metadata"]["repo"]["base_ref"] == "main"
    reviews = [case.pop("manual_review") for case in document["cases"]]
    assert [each["decision"] for each in reviews] == ["fail", *["not_reviewed"] * 7]
    for case, stored in zip(document["cases"], RECORDED_ROWS, strict=True):
        assert case.pop("verdicts")["validation"]["value"] is True
        assert (len(case), case) == (42, {name: stored[name] for name in case})


def test_trials_are_sorted_and_averages_skip_what_is_unknown(tmp_path):
    tools = {"f": 1, "e": 1, "d": 1, "c": 1, "b": 1, "z": 2}
    rows = [
        {"agent_name": "b"},
        {"agent_name": "a", "trial_index": 10, "total_tokens": 30, "validation_status": "passed", "model_name": "m"},
        {"agent_name": "a", "trial_index": 2, "tool_calls_by_name": tools, "telemetry_status": "partial"},
    ]
    document = as_json(run_of_rows(tmp_path, *rows))
    assert [(case["agent_name"], case["trial_index"]) for case in document["cases"]] == [("a", 2), ("a", 10), ("b", 1)]
    assert (document["source_files"], document["cases"][0]["changed_files"]) == (["results.jsonl"], None)
    assert document["agent_summaries"][0] == {
        "agent_name": "a",
        "cases": 2,
        "pass_rate": 0.5,
        "avg_duration_seconds": None,
        "avg_agent_duration_seconds": None,
        "avg_total_tokens": 30,
        "avg_tool_call_count": None,
        "avg_command_call_count": None,
        "telemetry_statuses": {"partial": 1, "unavailable": 1},
        "common_tool_names": ["z", "b", "c", "d", "e"],
        "common_model_names": ["m"],
    }


def test_a_run_without_validation_has_no_pass_rate(tmp_path):
    assert as_json(run_of_rows(tmp_path, {}))["agent_summaries"][0]["pass_rate"] is None


def test_a_run_of_agent_eval_harness_is_exported(project):
    ending = {"exit_code": 0, "duration_s": 1.5, "token_usage": {"input": 1, "output": 2, "cache_read": 4}}
    summary = {"per_case": {"a": {"right": {"value": False}}}}
    result = json.dumps({"agent": "claude-code", "per_case": {"a": ending}})
    project.write({"theirs/summary.yaml": summary, "theirs/run_result.json": result})
    [record] = records(project.call("export", "theirs").stdout)
    expected = {"agent_name": "claude-code", "duration_seconds": "1.50", "total_tokens": "7", "judge:right": "false"}
    assert record.items() >= expected.items()
    assert as_json(project.root / "theirs")["source_files"] == ["summary.yaml", "run_result.json"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format", "jsno"], "did you mean 'json'"),
        (["--output", "cases"], "cases: cannot be written"),
        (["--format", "json"], "manual_reviews.json cannot be read as JSON"),
    ],
)
def test_mistakes_are_named(project, flags, message):
    (recorded_run(project.root / "theirs") / "manual_reviews.json").write_text("{")
    refused = project.call("export", "theirs", *flags)
    assert (refused.exit_code, refused.stdout, message in refused.stderr) == (2, "", True), refused
