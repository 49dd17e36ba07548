"""`review`, through the real command."""

import json
import signal
import subprocess

import yaml

from tests.support.model_server import ModelServer, verdict
from tests.support.project import RIGHT, eventually

WRONG_ON_C = (
    'if [ "$1" = c ]; then printf "oops\\033]0;title\\007\\033[2J"; else printf %s "$1"; fi > output/answer.txt'
)


def answer(project, run, typed, *flags):
    project.write({"typed": typed})
    with open(project.root / "typed") as stdin:
        return project.call("review", run.folder, *flags, stdin=stdin)


def saved(run):
    return yaml.safe_load(run.read("review.yaml"))


def test_a_review_starts_with_failures_hides_verdicts_and_resumes(project):
    project.cases("a", "b", "c")
    project.agent(WRONG_ON_C)
    run = project.run()
    theirs = {"reviewer": "kim", "ticket": 7, "mlflow_feedback": {"a/tone": {"value": 2}}}
    project.write({run.folder / "review.yaml": theirs})

    first = answer(project, run, "what\na\nr\n\nToo: short # really\nr\n")
    before, _, after = first.stdout.partition("[a]ccept")
    assert (first.exit_code, "c · 1 of 3" in before, "oops" in before) == (0, True, True)
    assert ("compared" in before, "compared" in after) == (False, True)
    assert not set("\x1b\x07") & set(first.output)
    assert saved(run)["feedback"] == {"c": "", "a": "Too: short # really"}
    assert saved(run).items() >= {**theirs, "reviewed_cases": 2, "feedback_cases": 1}.items()
    for said in (
        "right agrees on 0 of 2",
        "passed 1 of the 1 that you rejected",
        "failed 1 of the 1 that you accepted",
    ):
        assert said in after

    second = answer(project, run, "a\n")
    assert ("b · 1 of 1" in second.stdout, "right agrees on 1 of 3" in second.stdout) == (True, True)


def test_ctrl_c_loses_no_answer(project):
    run = project.run()
    process = project.start("review", run.folder, stdin=subprocess.PIPE)
    process.stdin.write("a\n")
    process.stdin.flush()
    eventually((run.folder / "review.yaml").exists)
    process.send_signal(signal.SIGINT)
    process.wait(60)
    ended = project.wait(process)
    assert (ended.exit_code, saved(run)["feedback"], "Reviewed 1 of 2" in ended.stdout) == (130, {"a": ""}, True)


def test_numbers_are_compared_by_a_stated_rule_and_errors_are_not(project):
    project.cases("1", "02", "no")
    length = "return len(outputs['output_content']), ''"
    judges = [
        {"name": "gated", "check": length},
        {"name": "ranged", "check": length, "score_range": [0, 2]},
        {"name": "open", "check": length},
        {"name": "broken", "check": "raise ValueError"},
    ]
    run = project.run(judges=judges, thresholds={"gated": {"min_mean": 2}})
    project.write({run.folder / "review.yaml": "feedback:\n  02:\n  no: Wrong.\n  gone: x\n"})
    ended = project.call("review", run.folder, "--trial", "1", "--reject", "Short.", "--json")
    report = json.loads(ended.stdout)
    assert (report["reviewed"], report["rejected"], "no measured trial gone" in ended.stderr) == (3, 2, True)
    found = [
        (each["agreed"], each["compared"], each["not_compared"], sorted(one["trial"] for one in each["too_lenient"]))
        for each in report["judges"]
    ]
    assert found == [(2, 3, 0, ["no"]), (1, 3, 0, ["1", "no"]), (0, 0, 3, []), (0, 0, 3, [])]
    assert ["min_mean" in report["judges"][0]["rule"], "middle" in report["judges"][1]["rule"]] == [True, True]

    for flags, message in (
        (["--trial", "1", "--reject", " "], "needs a comment"),
        (["--trial", "noo", "--accept"], "did you mean 'no'"),
    ):
        refused = project.call("review", run.folder, *flags)
        assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert saved(run)["feedback"]["1"] == "Short."


def test_a_judge_takes_its_examples_from_a_review(project):
    project.cases("a", "b", "c")
    answer(project, project.run(), "s\na\nr\nToo curt.\n")
    with ModelServer([verdict(score=4)]) as model:
        model.analyses = []
        project.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key-0123456789"}
        tone = {"name": "tone", "prompt": "Rate {{ outputs }}", "examples": {"count": 2}}
        project.run("--cases", "a", judges=[RIGHT, tone], models={"judge": "claude-sonnet-4-6"})
    _, passed, failed = model.requests[0].text.split("### Example: ")
    assert passed.startswith("pass\n\n**word**: b")
    assert (failed.startswith("fail\n\n**word**: c"), "The reviewer said: Too curt." in failed) == (True, True)
