import json

from tests.support.project import ECHO_AGENT, RIGHT

CASES = [f"c{number}" for number in range(8)]


def test_one_runs_conditions_get_the_same_sentence_everywhere(project):
    project.cases(*CASES)
    project.agent(f"touch output/answer.txt; if grep -q 'style: good' input.yaml; then {ECHO_AGENT}; fi")
    run = project.run("--run-id", "both", matrix={"factors": {"style": ["bad", "good"]}, "replications": 2})
    shown, data = project.call("compare", "both"), json.loads(project.call("compare", "both", "--json").stdout)
    files = [run.read(name) for name in ("report.md", "report.html", "analysis.md")]
    for text in (run.stdout, shown.stdout, *files):
        for said in ("style-good is better than style-bad", "score 1.00 against 0.00, +1.00", "pass@2"):
            assert said in text
    assert "Choose style-good" in files[-1]
    assert data["conditions"]["style-bad"]["per_case"]["c0"]["score"] == 0
    for condition in data["conditions"].values():
        del condition["per_case"]
    assert (shown.exit_code, data) == (0, run.summary["statistics"])


def test_runs_are_compared_on_shared_cases_with_what_else_changed(project):
    project.cases("a", "b", "c")
    project.run("--run-id", "old")
    project.cases("a", "b", "d")
    project.write({"cases/b/input.yaml": {"word": "other"}})
    failed = project.run("--run-id", "new", judges=[RIGHT | {"check": "return False"}, RIGHT | {"name": "more"}])
    shown = project.call("compare", "old", failed.folder, "--json")
    data = json.loads(shown.stdout)
    assert (shown.exit_code, data["cases"], data["differences"][0]["difference"], data["winner"]) == (0, 2, -1, None)
    assert sorted(caution.rpartition(": ")[2] for caution in data["cautions"]) == ["b", "c, d", "more", "right"]


def test_with_nothing_to_compare_it_says_so(project):
    project.run("--run-id", "first", "--cases", "a")
    project.run("--run-id", "second", "--cases", "b")
    for runs, code, said in (
        (["first"], 0, "this run has one condition"),
        (["first", "second"], 0, "no case in common"),
        (["first", "first"], 2, "is named twice"),
        (["first", "secnd"], 2, "did you mean 'second'"),
    ):
        for flags in ([], ["--json"]):
            shown = project.call("compare", *runs, *flags)
            assert (shown.exit_code, said in shown.output) == (code, True), shown
