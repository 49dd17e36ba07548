import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.analysis.formula import Formula, FormulaError
from agent_eval_core.analysis.reward import Rewarder
from agent_eval_core.records import Outcome, Row, Verdict
from agent_eval_core.store.manifest import JudgeInfo, Judging
from tests.support.report import trials_in

RANGES = {"wide": (0, 10)}
SPECIAL = {"error": Verdict.errored("broke"), None: Verdict.skipped("")}


def reward(rule, dropped=(), **values):
    judges = [JudgeInfo(name=name, judge_type="check", score_range=RANGES.get(name)) for name in values]
    verdicts = {name: SPECIAL.get(value) or Verdict.scored(value) for name, value in values.items()}
    row = Row(case_id="a", task_id="a", outcome=Outcome.COMPLETED, verdicts=verdicts)
    return Rewarder(Judging(judges=judges, reward=rule, dropped=list(dropped)))(row).value


@pytest.mark.parametrize(
    ("rule", "values", "expected"),
    [
        (None, {"ok": False, "n": 5}, 0),
        (None, {"ok": True, "n": 2, "wide": 10, "kind": "label"}, 0.625),
        (None, {"n": 0}, 0),
        (None, {"n": 9, "broken": "error"}, 1),
        (None, {"ok": True, "broken": "error"}, 0),
        (None, {"ok": True, "skipped": None}, 1),
        ({"judge": "n"}, {"n": 0.4, "ok": False}, 0.4),
        ({"judge": "n"}, {"n": 3}, 1),
        ({"judge": "n", "gate": True}, {"n": 0.4, "ok": False}, 0),
        ({"judge": "n", "normalize": True}, {"n": 3}, 0.5),
        ({"judge": "n"}, {"n": None}, 0),
        ({"weights": {"n": 3, "ok": 1, "gone": 9}}, {"n": 3, "ok": True, "gone": None}, 0.625),
        ({"weights": {"n": 1}}, {"n": 5, "ok": False}, 0),
        ({"formula": "weighted", "weights": {"n": 1, "ok": 1}, "gate": False}, {"n": 5, "ok": False}, 0.5),
        ({"weights": {"n": 0}}, {"n": 5}, 0),
        ({"weights": {"n": 1, "wide": 1}, "score_range": (0, 100)}, {"n": 50, "wide": 10}, 0.75),
        ({"weights": {"n": 1, "wide": 1}, "raw": ["n", "wide"]}, {"n": 0.5, "wide": 7}, 0.75),
        ({"formula": "both = mean([n, wide])\nboth if ok else 0"}, {"n": 5, "wide": 5, "ok": True}, 0.75),
        ({"formula": "n * 7"}, {"n": 5}, 1),
        ({"formula": "-n"}, {"n": 5}, 0),
        ({"formula": "1 + n"}, {"n": None}, 0),
        ({"formula": "1 / n"}, {"n": 1}, 0),
        ({"formula": "n + tone"}, {"n": 5, "dropped": ["tone"]}, None),
        ({"weights": {"n": 1, "tone": 1}}, {"n": 5, "dropped": ["tone"]}, 1),
    ],
)
def test_the_reward(rule, values, expected):
    assert reward(rule, **values) == expected


@pytest.mark.parametrize(
    "source",
    [
        *("a ** 2", "not a", "a.real", "[a][0]", "'text'", "_x = 1\n_x", "1000001", "-1e7", "+".join("a" * 70)),
        *("open(a)", "max(a, key=abs)", "max(*a)", "x = 1", "", "a\nb", "a +", "[x for x in a]", "None", "a\0"),
    ],
)
def test_a_formula_that_is_refused(source):
    with pytest.raises(FormulaError):
        Formula(source)


@pytest.mark.parametrize(
    "source", ["x = 1000000\n" + "x = x * x\n" * 20 + "x", "len([a] * 1000000)", "[a]", "mean([])"]
)
def test_a_formula_cannot_grow_without_limit_or_give_anything_but_a_number(source):
    formula = Formula(source)
    with pytest.raises(FormulaError):
        formula({"a": 1})


def compound(parts):
    shapes = [f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "<", ">=", "==", "and", "or")]
    shapes += ["-{}", "abs({})", "round({}, 1)", "min({}, {})", "max([{}, {}])", "sum(({}, {}))", "len([{}])"]
    shapes += ["({} if {} else {})", "({} < {} <= {})"]
    return st.builds(str.format, st.sampled_from(shapes), parts, parts, parts)


@given(st.recursive(st.sampled_from(["a", "b", "0", "2", "0.5"]), compound, max_leaves=9))
def test_a_formula_means_what_it_does_in_python(source):
    values = {"a": 0.25, "b": 1.0}
    try:
        expected = eval(source, dict(values))
    except ZeroDivisionError:
        with pytest.raises(FormulaError):
            Formula(source)(values)
    else:
        assert Formula(source)(values) == pytest.approx(float(expected))


@given(st.lists(st.sampled_from([*"a1.,()[]=-*/<:'\n _", "min", "round", "mean", " if ", " else ", "lambda"])))
def test_any_text_gives_a_number_or_a_formula_error(tokens):
    try:
        found = Formula("".join(tokens))({"a": 0.5})
    except FormulaError as error:
        found = str(error)
    assert isinstance(found, float) or found


def test_rounding_a_count_builds_no_huge_integer():
    assert Formula("round(len([a]), -1e6 * 1e6)")({"a": 1}) == 0


def test_mistakes_are_found_before_the_run(project):
    refused = project.run(reward={"formula": "rihgt + 1", "raw": ["other"]})
    assert (refused.exit_code, project.calls) == (2, [])
    assert "eval.yaml: reward.formula: there is no judge 'rihgt'; did you mean 'right'?" in refused.stderr
    assert "reward.raw: there is no judge 'other'" in refused.stderr
    assert "reward.formula: cannot use **" in project.run(reward={"formula": "right ** 2"}).stderr


def test_rewards_are_shown_and_a_failing_formula_is_said(project):
    project.checks(size="return 4 if outputs['output_content'] == 'a' else None")
    run = project.run(reward={"formula": "size"})
    assert (run.exit_code, trials_in(run.read("report.html"))["a"]["reward"]) == (0, "0.75")
    for text in (run.stdout, run.read("report.html"), run.read("report.md")):
        assert "mean 0.375 over 2 trials" in text
        assert "failed in 1 trial, which gives 0: size has no value" in text
