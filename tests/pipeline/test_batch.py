import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.pipeline.batch_outputs import NoMapping, assign

WRITES = """
n=0
for word in $(sed 's/.*: //' batch.yaml); do
  n=$((n + 1))
  [ "$word" = "$SKIPS" ] || printf %s "$word" > "output/$(printf "$NAME" $n)"
done
echo "called with $1"
echo '{"cost_usd": 1.0, "token_usage": {"input": 10}}' > output/metrics.json
"""
ANSWER = {"name": "right", "check": "return list(outputs['files'].values()) == [annotations['answer']], ''"}
FOUR = {case: range(n, n + 1) for n, case in enumerate("abcd", 1)}


def run_batch(project, *flags, name="RFE-%03d.md", skips="", pattern="", **blocks):
    project.cases(*"abcd")
    project.agent(WRITES)
    execution = {"mode": "batch", "arguments": "batch.yaml {word}", "env": {"NAME": name, "SKIPS": skips}}
    outputs = [{"path": "output", "batch_pattern": pattern}]
    return project.run(*flags, **{"execution": execution, "outputs": outputs, "judges": [ANSWER], **blocks})


def test_one_invocation_is_split_into_the_evidence_of_its_cases(project):
    seen = "return True, repr((outputs['stdout'], outputs['cost_usd'], outputs['inputs'], outputs['hook_outputs']))"
    hooks = {"before_all": [{"command": "echo 'data: {k: v}' > $AGENT_EVAL_WORKSPACE/.hook-outputs.yaml"}]}
    run = run_batch(project, pattern="RFE-{n:03d}", judges=[ANSWER, {"name": "seen", "check": seen}], hooks=hooks)
    assert (run.exit_code, project.calls) == (0, ["batch"]), run
    assert run.values("right") == dict.fromkeys("abcd", True)
    assert run.verdict("seen")["rationale"] == repr(("called with batch.yaml {word}\n", 1.0, "**word**: a", {"k": "v"}))
    assert yaml.safe_load(run.read("batch.yaml")) == [{"word": word} for word in "abcd"]
    assert yaml.safe_load(run.read("case_order.yaml"))[3] == {"case_id": "d", "entry_count": 1}
    totals = json.loads(run.read("run_result.json"))
    assert (totals["cost_usd"], totals["token_usage"], totals["execution_mode"]) == (1.0, {"input": 10}, "batch")
    moved = run.folder.rename(project.root / "moved")
    assert project.call("score", moved).exit_code == 0


@pytest.mark.parametrize("pattern", ["RFE-{n:03d}", ""])
def test_a_missing_output_moves_no_answer_to_another_case(project, pattern):
    assert run_batch(project, skips="b", pattern=pattern).values("right") == {
        "a": True,
        "b": False,
        "c": True,
        "d": True,
    }


def test_a_mapping_that_would_be_a_guess_is_no_measurement(project):
    run = run_batch(project, name="%d.md", skips="b")
    assert (run.exit_code, [row["outcome"] for row in run.rows.values()]) == (3, ["unmeasured"] * 4)
    assert "3 outputs for 4 cases; give it a batch_pattern" in run.stdout
    assert (run.folder / "batches/a/output/3.md").read_text() == "c"


def test_each_repetition_is_a_batch_of_its_own_and_case_hooks_are_skipped(project):
    run = run_batch(project, "--trials", 2, hooks={"before_each": [{"command": "false"}]})
    assert (list(run.values("right").values()), len(project.calls)) == ([True] * 8, 2)
    assert "hooks.before_each: has no effect in batch mode" in run.stderr


def test_a_resumed_batch_holds_only_the_cases_that_are_left(project):
    run = run_batch(project, "--run-id", "x")
    for name in ("cases/c/run_result.json", "cases/d/run_result.json", "results.jsonl"):
        (run.folder / name).unlink()
    resumed = project.run("--resume")
    assert resumed.values("right") == dict.fromkeys("abcd", True)
    assert yaml.safe_load(resumed.read("batches/c/batch.yaml")) == [{"word": "c"}, {"word": "d"}]


def test_the_prompt_is_the_first_entrys_and_a_bad_pattern_is_refused(project):
    project.write({"cases/a/input.yaml": [{"prompt": "first"}, {"prompt": "second"}]})
    project.checks(said="return outputs['files'] == {'output/answer.txt': 'do first'}, ''")
    execution = {"mode": "batch", "arguments": "do {prompt}"}
    run = project.run(execution=execution, outputs=[{"path": "output", "batch_pattern": "*"}])
    assert run.values("said") == {"a": True, "b": True}
    assert project.run(outputs=[{"path": "output", "batch_pattern": "RFE-{i}"}]).exit_code == 2


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["x10", "x2", "x1", "x3"], [["x1"], ["x2"], ["x3"], ["x10"]]),
        (["d/r.md", "b.md"], [[], ["b.md"], [], ["d/r.md"]]),
        (["T-7.md", "T-7.json", "T-8", "T-9", "T-10", "index"], [["T-7.md", "T-7.json"], ["T-8"], ["T-9"], ["T-10"]]),
        ([], [[], [], [], []]),
    ],
)
def test_without_a_pattern_files_go_by_case_id_or_in_order(names, expected):
    assert list(assign(names, "", FOUR).values()) == expected


@pytest.mark.parametrize("names", [["T-1", "T-2", "T-3"], ["A-1", "A-2", "B-1", "B-2"], ["one.md"]])
def test_what_could_be_matched_in_two_ways_is_not(names):
    with pytest.raises(NoMapping):
        assign(names, "", FOUR)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=8), st.data(), st.sampled_from(["T-{n}", ""]))
def test_whatever_is_missing_no_file_goes_to_another_case(counts, data, pattern):
    owners = {f"case{i}": range(1 + sum(counts[:i]), 1 + sum(counts[: i + 1])) for i in range(len(counts))}
    written = data.draw(st.sets(st.integers(1, sum(counts)), min_size=1))
    try:
        assigned = assign([f"T-{n}.md" for n in sorted(written)], pattern, owners)
    except NoMapping:
        assert not pattern
    else:
        assert assigned == {case: [f"T-{n}.md" for n in owned if n in written] for case, owned in owners.items()}
