import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.config.documents import ReplacingList
from agent_eval_core.config.merging import merge

SCALARS = st.sampled_from([0, 1, "1", True, 1.5, "a", "b"])
KEYS = st.sampled_from("abc")
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)
MAPS = st.dictionaries(KEYS, VALUES)
JUDGES = st.lists(st.fixed_dictionaries({"name": KEYS, "model": SCALARS}), unique_by=lambda judge: judge["name"])


@given(MAPS, MAPS)
def test_merging_changes_neither_side_and_loses_no_key(base, overlay):
    before = copy.deepcopy((base, overlay))
    merged = merge(base, overlay)
    assert (base, overlay) == before
    assert merged.keys() == base.keys() | overlay.keys()
    assert all(merged[key] == base[key] for key in base.keys() - overlay.keys())
    assert all(merged[key] is value for key, value in overlay.items() if not isinstance(value, dict | list))


@given(MAPS, MAPS)
def test_an_overlay_changes_nothing_the_second_time(base, overlay):
    once = merge(base, overlay)
    assert merge(once, overlay) == once
    assert merge(base, {}) == merge({}, base) == merge(base, base) == base


@given(st.lists(SCALARS), st.lists(SCALARS))
def test_a_list_gains_what_it_lacks_unless_it_is_replaced(base, overlay):
    kept = list(map(repr, base))
    new = [item for item in dict.fromkeys(map(repr, overlay)) if item not in kept]
    assert list(map(repr, merge(base, overlay))) == kept + new
    assert merge(base, ReplacingList(overlay)) == overlay


@given(JUDGES, JUDGES)
def test_judges_keep_their_place_and_take_the_overlays_values(base, overlay):
    expected = {judge["name"]: judge for judge in base + overlay}
    assert merge({"judges": base}, {"judges": overlay}) == {"judges": list(expected.values())}


@pytest.mark.parametrize(
    ("base", "overlay", "merged"),
    [
        (
            {"execution": {"steps": [{"id": 1, "prompt": "a"}]}},
            {"execution": {"steps": [{"id": "2"}, {"id": "1", "timeout": 5}]}},
            {"execution": {"steps": [{"id": "1", "prompt": "a", "timeout": 5}, {"id": "2"}]}},
        ),
        (
            {"outputs": [{"name": "a", "path": "x"}]},
            {"outputs": [{"path": "x", "name": "a"}, {"name": "a", "path": "y"}]},
            {"outputs": [{"name": "a", "path": "x"}, {"name": "a", "path": "y"}]},
        ),
        (
            {"judges": [{"name": "a", "score_range": [0, 2]}]},
            {"judges": [{"name": "a", "score_range": [0, 5]}]},
            {"judges": [{"name": "a", "score_range": [0, 5]}]},
        ),
        ({"thresholds": {"a": {"min_mean": 1}, "b": {}}}, {"thresholds": {"a": None}}, {"thresholds": {"b": {}}}),
        ({}, {"mlflow": None}, {"mlflow": None}),
    ],
    ids=["steps by id", "other maps unless equal", "a range is one value", "null removes", "a new blank key stays"],
)
def test_the_special_places(base, overlay, merged):
    assert merge(base, overlay) == merged
