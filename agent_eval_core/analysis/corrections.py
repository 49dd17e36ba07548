"""Adjusts p-values for being many."""

from collections.abc import Sequence
from itertools import accumulate

from agent_eval_core.store.manifest import Correction


def corrected(p_values: Sequence[float], method: Correction, family: int) -> list[float]:
    """`family` counts the comparisons that these were picked from. The others are taken to have shown nothing."""
    if method == "none":
        return list(p_values)
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    if method == "holm":
        adjusted = list(accumulate((p_values[place] * (family - rank) for rank, place in enumerate(order)), max))
    else:
        scaled = [p_values[place] * family / rank for rank, place in enumerate(order, 1)]
        adjusted = list(accumulate(reversed(scaled), min))[::-1]
    return [min(value, 1.0) for _, value in sorted(zip(order, adjusted, strict=True))]
