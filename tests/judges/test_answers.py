"""What a Python judge is given, and what becomes of what it returns."""

import pytest

FEEDBACK = "from types import SimpleNamespace as Feedback\nreturn Feedback"


@pytest.mark.parametrize(
    ("check", "value", "rationale"),
    [
        ("return True, 'fine'", True, "fine"),
        ("return False", False, None),
        ("return 0", 0, None),
        ("return [2.5, 'listed']", 2.5, "listed"),
        ("return False, ['x']", False, "['x']"),
        (f"{FEEDBACK}(value=3, rationale='why')", 3, "why"),
        (f"{FEEDBACK}(value=True)", True, None),
        ("import fractions\nreturn fractions.Fraction(1, 4)", 0.25, None),
        ("import numpy\nreturn numpy.array([1, 2]).all()", True, None),
        ('  text = """a\n  b"""\n  return True, text', True, "a\nb"),
    ],
)
def test_a_value_is_scored(ask, check, value, rationale):
    answer = ask(check)
    assert answer == {"status": "scored", "value": value, "rationale": rationale}
    assert type(answer["value"]) is type(value)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("1 == 1", "returned nothing"),
        ("return 'False'", "returned 'False'"),
        ("return [True, False]", "returned [True, False]"),
        ("return True, 'a', 'b'", "must return True, False or a finite number"),
        ("return {'passed': False}", "returned {'passed': False}"),
        ("return float('nan')", "returned nan"),
        ("return float('inf'), 'why'", "returned inf"),
        (f"{FEEDBACK}(value=None, error='no quota')", "no quota"),
        ("x = 1\nreturn outputs['metrics']", "KeyError: 'metrics' (check, line 2)"),
    ],
)
def test_anything_else_is_an_error(ask, check, said):
    answer = ask(check)
    assert answer["status"] == "errored"
    assert said in answer["error"]


def test_none_with_a_reason_is_a_skip(ask):
    assert ask("return None, 'no tests here'") == {"status": "skipped", "rationale": "no tests here"}


@pytest.mark.parametrize(("value", "status"), [(0, "scored"), (2, "scored"), (4, "errored"), (-0.1, "errored")])
def test_a_score_outside_its_range_is_never_clamped(ask, value, status):
    answer = ask(f"return {value}", score_range=(0, 2))
    assert (answer["status"], answer.get("value", value)) == (status, value)


def test_feedback_type_decides_what_is_a_value(ask):
    assert "must return True or False" in ask("return 1", feedback_type="bool")["error"]
    assert ask("return 'terse'", feedback_type="str")["value"] == "terse"


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("annotations", "scored"),
        ("annotations.get('kind') in ('bug', 'task')  # a comment", "scored"),
        ("annotations.get('other') is not None or\nnot outputs['files']", "scored"),
        ("any(tag == annotations['kind'] for tag in ['bug']) and len(annotations) == 1", "scored"),
        ("annotations.get('other')", "skipped"),
        ("annotations['other']", "errored"),
        ("open('x')", "errored"),
    ],
)
def test_if(ask, evidence, condition, status):
    answer = ask("return True", evidence(annotations={"kind": "bug"}), condition=condition)
    assert (answer["status"], answer.get("applies", True)) == (status, status != "skipped")


def test_no_judge_changes_what_the_next_one_sees(ask, evidence):
    trial, arguments = evidence({"output/a": "text"}, {"tags": ["x"]}), {"words": ["y"]}
    check = """
        seen = repr((annotations['tags'], arguments['words'], outputs['files']))
        for each in (annotations['tags'], arguments['words'], outputs['files'], outputs):
            each.clear()
        return True, seen
    """
    seen = [ask(check, trial, arguments=arguments)["rationale"] for _ in range(2)]
    assert seen == ["(['x'], ['y'], {'output/a': 'text'})"] * 2
