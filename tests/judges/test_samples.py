"""Which answers count, and how several become one verdict."""

import itertools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.config.judges import Judge
from agent_eval_core.judges.model.samples import combined
from agent_eval_core.judges.model.scales import scale_of
from agent_eval_core.llm.question import ModelError
from agent_eval_core.records import Verdict


def of(values):
    return combined([Verdict.errored("no") if each is None else Verdict.scored(each, f"is {each}") for each in values])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([True, False, True], True),
        ([True, False], False),
        ([5, 1, 4], 4),
        ([5, 2, 4, 3], 3),
        (["a", "b", "b"], "b"),
        ([True, None, True], True),
        ([False, None], False),
        (["a", "a", None], "a"),
        ([True, None, None], None),
        ([True, False, None], None),
        ([5, None, 4], None),
        (["a", "b", None], None),
        ([None, None], None),
    ],
)
def test_samples_combine(values, expected):
    verdict = of(values)
    assert (verdict.value, verdict.status) == (expected, "errored" if expected is None else "scored")
    assert verdict.rationale == (None if expected is None else f"is {expected}")
    assert [sample.value for sample in verdict.samples] == values


@given(st.lists(st.none() | st.integers(1, 3), min_size=2, max_size=6))
def test_a_verdict_stands_exactly_when_the_failed_samples_could_not_change_it(values):
    options = [range(5) if value is None else [value] for value in values]
    medians = set(map(statistics.median_low, itertools.product(*options)))
    assert of(values).value == (medians.pop() if len(medians) == 1 else None)


@pytest.mark.parametrize(
    ("keys", "answer", "expected"),
    [
        ({}, {"score": 3.7}, 4),
        ({"feedback_type": "float"}, {"score": 3.7}, 3.7),
        ({"score_range": [0, 0.5]}, {"score": 0.25}, 0.25),
        ({"score_range": [0, 2]}, {"score": 0}, 0),
        ({"feedback_type": "bool"}, {"passed": False}, False),
        ({"feedback_type": "str"}, {"label": " terse "}, "terse"),
        ({"feedback_type": "Literal['yes', 'no']"}, {"label": "no"}, "no"),
    ],
)
def test_an_answer_on_the_scale_is_scored(keys, answer, expected):
    value = scale_of(Judge(name="j", **keys)).read(answer).value
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        *(({}, {"score": score}) for score in (0, 5.4, True, "4", None, float("nan"), [4])),
        ({}, {"passed": True}),
        ({"feedback_type": "bool"}, {"passed": "false"}),
        ({"feedback_type": "bool"}, {"passed": 1}),
        ({"feedback_type": "str"}, {"label": ""}),
        ({"feedback_type": "Literal['yes', 'no']"}, {"label": "maybe"}),
    ],
)
def test_any_other_answer_is_an_error(keys, answer):
    with pytest.raises(ModelError, match=r"which is not|has no verdict"):
        scale_of(Judge(name="j", **keys)).read(answer)
