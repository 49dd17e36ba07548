"""Which cases the editor may learn from, and which are held out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agent_eval_core.config.case import Case
from agent_eval_core.errors import UsageError
from agent_eval_core.hashing import hash_value

FEWEST = 3


class Split(NamedTuple):
    seen: list[str]
    held_out: list[str]


def split_cases(cases: Sequence[Case], share: float) -> Split:
    """By the hash of each id. Cases with the same input stay together, or the editor would have seen both."""
    alike: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        alike[case.input_hash].append(case.id)
    if len(alike) < 2 * FEWEST:
        raise UsageError(
            f"optimize needs at least {2 * FEWEST} cases with different inputs, {FEWEST} to learn from and {FEWEST} "
            f"to hold out; there are {len(alike)}"
        )
    groups = sorted(alike.values(), key=lambda ids: hash_value(min(ids)))
    count = min(max(round(len(groups) * share), FEWEST), len(groups) - FEWEST)
    return Split(*(sorted(name for ids in side for name in ids) for side in (groups[count:], groups[:count])))
