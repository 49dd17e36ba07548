"""Finds limits that every run meets, or that none can."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_eval_core.config.judges import Judge, Threshold
from agent_eval_core.store.manifest import JudgeInfo

_ALWAYS = "always holds"
_NEVER = "cannot be met"


class Scale(NamedTuple):
    """What is known of a judge's values."""

    bounds: tuple[float, float] | None = None
    is_numeric: bool = False
    is_label: bool = False


def scale_of(judge: Judge, info: JudgeInfo, values: Sequence[float] | None, *, is_shipped: bool) -> Scale:
    """`values` are all that its code can return. The builtins that are shipped all pass or fail."""
    if judge.feedback_type == "str" or judge.feedback_type.startswith("Literal["):
        return Scale(is_label=True)
    if judge.feedback_type == "bool" or is_shipped:
        return Scale((0, 1))
    if values and len(set(values)) > 1:
        return Scale((min(values), max(values)), is_numeric=not any(isinstance(value, bool) for value in values))
    return Scale(info.score_range, is_numeric=info.needs_model and bool(info.score_range))


def idle_limits(threshold: Threshold, scale: Scale) -> Iterator[tuple[str, str]]:
    for key, limit in threshold:
        if limit is not None and (fault := _fault(key, limit, scale)):
            yield key, fault


def _fault(key: str, limit: float, scale: Scale) -> str | None:
    if scale.is_label and key in ("min_pass_rate", "min_mean", "min_lift"):
        return f"{_NEVER}: the judge gives labels"
    if key == "min_pass_rate" and scale.is_numeric:
        return f"{_NEVER}: the judge gives numbers; use min_mean, or make it pass or fail"
    if (key, limit) in (("min_pass_rate", 0), ("min_win_rate", 0), ("max_error_rate", 1)):
        return f"{_ALWAYS}: a share lies between 0 and 1"
    if not scale.bounds:
        return None
    low, high = scale.bounds
    reason = f"the judge's values lie between {low:g} and {high:g}"
    least, most = {"min_mean": (low, high), "min_lift": (low - high, high - low)}.get(key, (-math.inf, math.inf))
    if limit <= least or (key == "max_drop" and limit >= high - low):
        return f"{_ALWAYS}: {reason}"
    return f"{_NEVER}: {reason}" if limit > most else None
