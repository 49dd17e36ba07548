"""Runs that context-eval stored."""

import json

import pytest

from agent_eval_core.errors import UsageError
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import folder_label
from agent_eval_core.store.origin import other_tool
from tests.support.context_eval import recorded_run, run_of_rows
from tests.support.model_server import ModelServer

OPTIONAL = [(), ("run_metadata.json",), ("run_manifest.json",), ("run_metadata.json", "run_manifest.json")]


@pytest.mark.parametrize("missing", OPTIONAL)
def test_it_opens_with_its_variants_as_conditions(tmp_path, missing):
    folder = recorded_run(tmp_path / "moved")
    for name in missing:
        (folder / name).unlink()
    run = open_run(folder)
    assert (run.manifest.stored_by, run.manifest.run_id, run.manifest.trials) == ("context-eval", "20270102-190046", 2)
    levels = {each.name: each.levels for each in run.manifest.conditions}
    assert levels == {"baseline": {"variant": "baseline"}, "experiment": {"variant": "experiment"}}
    first, *others = run.rows()
    assert (first.case_id, first.status, len(others)) == ("task-0__baseline__trial-1", "completed", 7)
    assert (first.diff.touched_paths, first.diff.insertions, first.workspace_path) == (["artifacts/out.md"], 34, None)
    assert [each.command for each in first.validation] == ["test -s artifacts/out.md"]
    assert {name: verdict.value for name, verdict in first.verdicts.items()} == {"validation": True}


@pytest.mark.parametrize("missing", OPTIONAL)
def test_a_run_of_ours_is_never_taken_for_one(project, missing):
    folder = project.run().folder
    for name in missing:
        (folder / name).unlink()
    assert other_tool(folder) is None


@pytest.mark.parametrize(
    ("status", "validation", "outcome", "value"),
    [
        ("completed", "passed", "completed", True),
        ("completed", "skipped", "completed", None),
        ("validation_failed", "failed", "completed", False),
        ("agent_failed", "passed", "agent_failed", False),
        ("timeout", "skipped", "agent_failed", None),
        ("workspace_failed", "skipped", "unmeasured", "not judged"),
        ("overlay_failed", "skipped", "unmeasured", "not judged"),
        ("internal_error", "passed", "unmeasured", "not judged"),
    ],
)
def test_the_status_gives_the_outcome_and_the_verdict(tmp_path, status, validation, outcome, value):
    results = [] if validation == "skipped" else [{"command": "make", "exit_code": int(validation == "failed")}]
    stored = {"status": status, "validation_status": validation, "validation_results": results}
    [row] = open_run(run_of_rows(tmp_path, stored)).rows()
    assert (row.status, row.outcome, row.diff) == (status, outcome, None)
    assert (row.verdicts["validation"].value if row.verdicts else "not judged") == value


def test_agents_hard_checks_and_telemetry_carry_over(tmp_path):
    first = {"hard_evaluation_status": "failed", "prompt_tokens": 10, "cached_input_tokens": 4}
    run = open_run(run_of_rows(tmp_path, first, {"agent_name": "other one"}))
    assert [(each.name, each.levels) for each in run.manifest.conditions] == [
        ("base__sh", {"variant": "base", "agent": "sh"}),
        ("base__other-one", {"variant": "base", "agent": "other one"}),
    ]
    checked, unchecked = run.rows()
    assert (checked.verdicts["hard_checks"].value, unchecked.verdicts["hard_checks"].status) == (False, "skipped")
    assert (checked.token_usage, unchecked.token_usage) == ({"input": 6, "cache_read": 4}, None)


def test_a_lone_agent_is_named_if_its_case_ids_name_it(tmp_path):
    assert open_run(run_of_rows(tmp_path, {"case_id": "t__base__sh"})).rows()[0].condition == "base__sh"


def test_names_with_the_same_slug_stay_apart(tmp_path):
    rows = ({"variant": variant, "case_id": "t__a-b"} for variant in ("a b", "a/b"))
    found = [(row.case_id, row.condition, row.variant) for row in open_run(run_of_rows(tmp_path, *rows)).rows()]
    assert found == [("t__a-b", "a-b", "a b"), ("t__a-b-2", "a-b-2", "a/b")]


def test_show_says_that_no_score_can_fail_it_and_a_run_without_rows_is_incomplete(project, tmp_path):
    folder = recorded_run(tmp_path / "theirs")
    shown = project.call("show", folder)
    assert all(text in shown.stdout for text in ("PASS", "8 of 8", "no score can fail")), shown
    (folder / "results.jsonl").unlink()
    assert json.loads(project.call("show", folder, "--json").stdout)["gate"]["verdict"] == "incomplete"


def test_it_is_a_baseline_without_changed_inputs_or_a_pairwise_judge(project, tmp_path):
    rows = ({"task_id": case, "task_hash": "theirs", "status": "validation_failed"} for case in "ab")
    folder = run_of_rows(tmp_path / "theirs", *rows)
    project.checks(validation="return True")
    with ModelServer(lambda _: "never asked") as server:
        project.env["OPENAI_BASE_URL"] = server.openai_url
        run = project.run("--baseline", folder, models={"judge": "openai:/scripted"})
    assert (run.exit_code, server.requests) == (0, []), run
    assert "stored by context-eval are not read" in run.stdout
    assert "inputs_changed" not in run.read("summary.yaml")
    assert "+100" in run.stdout


def test_nothing_writes_to_it(project):
    folder = recorded_run(project.root / "eval/runs/demo/theirs")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for command in (["score"], ["report"], ["mlflow", "sync"], ["run", "--resume", "--run-id"]):
        refused = project.call(*command, "theirs")
        assert (refused.exit_code, "was stored by context-eval" in refused.stderr) == (2, True), refused
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(tmp_path):
    clean = open_run(recorded_run(tmp_path / "clean")).rows()
    for path in recorded_run(tmp_path / "saved").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert open_run(tmp_path / "saved").rows() == clean


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"task_id": "u', "is not valid JSON"),
        ("[]", "must be a mapping"),
        ('{"variant": "v"}', "needs 'task_id'"),
        ({"status": "done"}, "status must be 'completed'"),
        ({"total_tokens": -1}, "total_tokens must be greater"),
        ({"duration_seconds": float("nan")}, "duration_seconds must be a finite number"),
        ({"case_id": "../up"}, "case_id '../up' cannot be used"),
        ({}, "repeats the trial of line 1"),
    ],
)
def test_a_damaged_row_is_named_by_file_and_line(tmp_path, second, message):
    run_of_rows(tmp_path, {}, *([second] if isinstance(second, dict) else []))
    with open(tmp_path / "results.jsonl", "a") as file:
        file.write(second if isinstance(second, str) else "")
    with pytest.raises(UsageError) as raised:
        open_run(tmp_path)
    assert f"results.jsonl: line 2: {message}" in str(raised.value)


def test_its_conditions_are_named_as_ours_are_in_any_script(tmp_path):
    names = ["基线", "实验"]
    run = open_run(run_of_rows(tmp_path, *({"variant": name} for name in names)))
    assert [condition.name for condition in run.manifest.conditions] == list(map(folder_label, names))
