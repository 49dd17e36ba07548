"""Runs in the layout that agent-eval-harness stores."""

import json

import pytest

FOLDER = "eval/runs/demo/theirs"


def store(project, mode):
    """`a` passed, `b` failed, and `c` left nothing."""
    values = {"a": {"value": True, "rationale": "fine"}, "b": {"value": False}}
    result = {"exit_code": 0, "cost_usd": 0.9, "agent": "cli", "model": "m", "execution_mode": mode}
    files = {"collection.json": json.dumps({case: {"output": 2} for case in "ab"})}
    if mode == "case":
        values["c"] = {"value": None, "error": "KeyError"}
        result["per_case"] = {case: {"exit_code": -1 if case == "c" else 0, "cost_usd": 0.3} for case in "abc"}
    else:
        files["case_order.yaml"] = [{"case_id": case, "entry_count": 1} for case in "abc"]
    per_case = {case: {"good": {**entry, "judge_type": "check"}} for case, entry in values.items()}
    pairwise = {"run_b": "older", "per_case": [{"case_id": "a", "winner": "B"}, {"case_id": "b", "winner": "error"}]}
    files |= {"summary.yaml": {"per_case": per_case, "pairwise": pairwise}, "run_result.json": json.dumps(result)}
    for case, answer, word in (("a", "good", "a"), ("b", "bad", "edited")):
        stored = {"output/answer.txt": answer, "output/stdout.log": "noise", "input.yaml": {"word": word}}
        files |= {f"cases/{case}/{name}": content for name, content in stored.items()}
    project.write({f"{FOLDER}/{name}": content for name, content in files.items()})


@pytest.mark.parametrize(("mode", "priced"), [("case", 2), ("batch", 3)])
def test_it_is_a_baseline_and_can_be_shown(project, answering, model, mode, priced):
    store(project, mode)
    run = answering("ours", dict.fromkeys("abc", "good"), "--baseline", "theirs", thresholds={"good": {"max_drop": 0}})
    block = run.summary["baseline"]
    assert (run.exit_code, run.values("pairwise")) == (0, {"a": "tie", "b": "A", "c": None}), run
    assert (block["judges"]["good"]["improved"], block["changes"]) == (["b"], {"inputs_changed": ["b"]})
    assert (block["cost_usd"]["cases"], block["cost_usd"]["baseline"]) == (priced, pytest.approx(0.3 * priced))
    shown = project.call("show", "theirs")
    assert (shown.exit_code, "PASS" in shown.stdout) == (0, False)
    for said in ("1/2 = 50%", "2 of 3, 1 errored", "does not store them", "0 wins, 1 loss, 0 ties, 1 error"):
        assert said in shown.stdout


def test_nothing_writes_to_it(project):
    store(project, "case")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in (project.root / FOLDER).rglob("*")}

    before = contents()
    for arguments in (("score", "theirs"), ("report", "theirs"), ("run", "--resume", "--run-id", "theirs")):
        refused = project.call(*arguments)
        assert (refused.exit_code, "was stored by agent-eval-harness" in refused.stderr) == (2, True), refused
    assert "fine" in project.call("show", "theirs", "a").stdout
    assert contents() == before


@pytest.mark.parametrize("summary", ["[1]", "per_case: {a: {good: 3}}", "per_case: {../up: {}}", "{"])
def test_a_damaged_one_is_refused(project, summary):
    project.write({f"{FOLDER}/summary.yaml": summary})
    refused = project.run("--baseline", "theirs")
    assert (refused.exit_code, FOLDER in refused.stderr, project.calls) == (2, True, [])
