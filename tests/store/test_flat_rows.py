"""Each line of `results.jsonl` is also a row of context-eval's."""

import json

from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.records import CommandResult, Diff, HardCheck, Outcome, Row, Telemetry, Verdict
from agent_eval_core.store.flat_row import flatten, row_line
from agent_eval_core.store.manifest import ConditionInfo, Judging, Manifest
from tests.support.context_eval import RECORDED_ROWS

CONDITION = ConditionInfo(agent="claude-code", network="disabled")
MANIFEST = Manifest(run_id="r", eval_name="e", conditions=[CONDITION], judging=Judging(), case_matrix=[])


def flat(**fields):
    return flatten(Row(**{"case_id": "c", "task_id": "c", "outcome": "completed"} | fields), MANIFEST, CONDITION)


def part(row, expected):
    return {name: row[name] for name in expected}


def test_a_line_has_the_sixty_fields_in_order_and_then_ours_each_once(project):
    line = project.run().read("results.jsonl").splitlines()[0]
    names, theirs = json.loads(line, object_pairs_hook=lambda pairs: [name for name, _ in pairs]), [*RECORDED_ROWS[0]]
    assert len(theirs) == 60
    assert names == theirs + [name for name in Row.model_fields if name not in theirs]


def test_paths_name_only_the_files_that_were_stored(project):
    project.agent('[ "$1" = a ] && echo said; echo warned >&2; [ "$1" = a ]')
    run = project.run()
    a, b = run.rows.values()
    assert (a["stdout_path"], a["stderr_path"], b["stdout_path"]) == ("cases/a/stdout.log", "cases/a/stderr.log", None)
    assert run.read(a["stdout_path"]) == "said\n"
    assert (a["prompt_path"], a["patch_path"], a["changed_files"], a["insertions"]) == (None, None, None, None)
    assert (a["status"], a["workspace_retained"], a["cleanup_status"]) == ("completed", False, "succeeded")
    assert (b["status"], b["workspace_retained"], b["cleanup_status"]) == ("agent_failed", True, "skipped")
    assert (b["agent_exit_code"], b["errors"]) == (1, [b["error"]])
    assert project.run(traces={"stderr": False}).row["stderr_path"] is None


def test_rows_without_the_newer_fields_still_load(project):
    run = project.run("--run-id", "old")
    kept = ("case_id", "task_id", "outcome", "answers_hash", "verdicts")
    project.write(
        {run.folder / "results.jsonl": "".join(f"{json.dumps(part(row, kept))}\n" for row in run.rows.values())}
    )
    assert json.loads(project.call("show", "old", "--json").stdout)["judges"]["right"]["pass_rate"] == 1


def test_a_timeout_has_no_exit_code():
    expected = {"status": "timeout", "timeout": True, "agent_exit_code": None}
    assert part(flat(outcome="agent_failed", exit_code=-1), expected) == expected


def test_another_kind_of_agent_has_the_telemetry_that_it_reported():
    tokens = {"input": 1, "output": 20, "cache_read": 300, "cache_create": 4000}
    expected = {
        "telemetry_status": "collected",
        "telemetry_source": "claude-code",
        "agent_duration_seconds": 2.5,
        "prompt_tokens": 4301,
        "cached_input_tokens": 300,
        "completion_tokens": 20,
        "total_tokens": 4321,
        "reasoning_tokens": None,
        "tool_call_count": 3,
        "model_name": "m",
    }
    assert part(flat(token_usage=tokens, tool_calls={"A": 1, "B": 2}, model="m", duration_s=2.5), expected) == expected
    unknown = {"prompt_tokens": None, "total_tokens": None, "tool_call_count": None}
    assert part(flat(token_usage={"output": 5}), unknown) == part(flat(), unknown) == unknown
    assert flat()["telemetry_status"] == "unavailable"


def test_a_repository_trial_has_its_diff_validation_checks_and_files():
    checks = [HardCheck(name="n", status=status, message="") for status in ("passed", "passed", "failed", "skipped")]
    row = flat(
        duration_s=1,
        trial_duration_s=3,
        telemetry=Telemetry(source="codex-jsonl", agent_duration_seconds=0, codex_events_file="e.jsonl"),
        diff=Diff(),
        validation=[CommandResult(command="make", exit_code=2)],
        hard_checks=checks,
        has_soft_payload=True,
    )
    expected = {
        "status": "validation_failed",
        "confidence": "medium",
        "network": "disabled",
        "duration_seconds": 3,
        "agent_duration_seconds": 0,
        "codex_events_path": "artifacts/c/e.jsonl",
        "codex_final_message_path": None,
        "prompt_path": "cases/c/prompt.md",
        "patch_path": "cases/c/changes.patch",
        "changed_files": 0,
        "hard_evaluation_status": "failed",
        "hard_evaluation_score": 2,
        "hard_evaluation_max_score": 3,
        "hard_evaluation_failed_checks": 1,
        "hard_evaluation_path": "artifacts/c/hard_evaluation.json",
        "soft_evaluation_payload_path": "artifacts/c/soft_evaluation_payload.json",
    }
    assert part(row, expected) == expected
    assert part(row["validation_results"][0], ("cwd", "exit_code")) == {"cwd": ".", "exit_code": 2}
    assert row["validation_results"][0].keys() == RECORDED_ROWS[0]["validation_results"][0].keys()


_TEXT = st.none() | st.text(max_size=5)


@given(
    st.builds(
        Row,
        outcome=st.sampled_from(Outcome),
        **dict.fromkeys(("variant", "condition", "agent_name", "repo_ref", "workspace_path", "error"), _TEXT),
        exit_code=st.none() | st.integers(-1, 1),
        diff=st.none() | st.builds(Diff, touched_paths=st.lists(st.text(max_size=5), max_size=2)),
        verdicts=st.dictionaries(st.text(max_size=3), st.builds(Verdict), max_size=2),
    )
)
def test_the_flat_fields_change_nothing_in_the_row_that_is_read_back(row):
    line = row_line(row, flatten(row, MANIFEST, CONDITION))
    assert line.count("\n") == 1
    assert Row.model_validate_json(line) == row
