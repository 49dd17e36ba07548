"""Lays one config's data over another's."""

from typing import Any

from agent_eval_core.config.documents import ReplacingList

_Place = tuple[object, ...]
_IDENTIFIED_BY: dict[_Place, str] = {("judges",): "name", ("execution", "steps"): "id"}
_PAIRS = {("judges", "score_range"), ("reward", "score_range")}


def merge(base: Any, overlay: Any, place: _Place = ()) -> Any:
    """Neither argument is changed. `place` is the keys that lead here, without list indexes."""
    if isinstance(base, dict) and isinstance(overlay, dict):
        return _merge_maps(base, overlay, place)
    is_replacing = isinstance(overlay, ReplacingList) or place in _PAIRS
    if isinstance(base, list) and isinstance(overlay, list) and not is_replacing:
        return _merge_lists(base, overlay, place)
    return overlay


def _merge_maps(base: dict[Any, Any], overlay: dict[Any, Any], place: _Place) -> dict[Any, Any]:
    merged = dict(base)
    for key, value in overlay.items():
        if value is None and base.get(key) is not None:
            del merged[key]
        else:
            merged[key] = merge(base.get(key), value, (*place, key))
    return merged


def _merge_lists(base: list[Any], overlay: list[Any], place: _Place) -> list[Any]:
    merged = list(base)
    unmatched = {_identity(item, place): index for index, item in enumerate(base)}
    for item in overlay:
        if (identity := _identity(item, place)) is None:
            if not any(_is_same(item, other) for other in merged):
                merged.append(item)
        elif (index := unmatched.pop(identity, None)) is not None:
            merged[index] = merge(base[index], item, place)
        else:
            merged.append(item)  # also a name that one file has twice, which is then reported
    return merged


def _identity(item: Any, place: _Place) -> str | None:
    value = item.get(_IDENTIFIED_BY[place]) if place in _IDENTIFIED_BY and isinstance(item, dict) else None
    return None if value is None else str(value)


def _is_same(one: Any, other: Any) -> bool:
    """`1.1` and `1.10` are equal numbers, but different texts."""
    return bool(one == other) and (isinstance(one, dict | list) or repr(one) == repr(other))
