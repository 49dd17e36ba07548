"""Families of paired differences, and what can be concluded from each."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from agent_eval_core.analysis.corrections import corrected
from agent_eval_core.analysis.differences import Difference, Finding
from agent_eval_core.analysis.intervals import step_of
from agent_eval_core.store.manifest import Correction

ALPHA = 0.05
SMALL_DIFFERENCE = 0.1
"""Of the score. It is planned for when no difference at all was seen."""
_POWER = 0.8
_MOST_FOR_ALL_PAIRS = 5


class Question(NamedTuple):
    """Is `subject` better than `reference`?"""

    subject: str
    reference: str
    difference: Difference
    judge: str | None = None
    """None for the score."""
    factor: str | None = None


@dataclass(frozen=True, kw_only=True)
class Contrast:
    subject: str
    reference: str
    difference: Difference
    judge: str | None
    factor: str | None
    adjusted_p: float
    finding: Finding | Literal["undecided"]
    """`undecided` is a difference that would be clear, but that the gaps could undo."""
    level: float
    """What its own p-value must fall below, if it is the only difference in its family."""

    @property
    def is_clear(self) -> bool:
        return self.finding in ("better", "worse")

    @property
    def cases_needed(self) -> int | None:
        """In all, to show a true difference of the size that was seen four times in five."""
        changes = list(self.difference.changes.values())
        if self.finding != "no clear difference" or self.judge or len(changes) < 2:
            return None
        mean = self.difference.change or 0
        size = abs(mean) or SMALL_DIFFERENCE
        variance = sum((change - mean) ** 2 for change in changes) / (len(changes) - 1)
        variance = variance if any(changes) else size * (1 - size)
        return _cases_for(size, variance, step_of(changes) or 1, self.level, len(changes) + 1)


def answer(questions: Sequence[Question], correction: Correction, family: int) -> list[Contrast]:
    """`family` counts the questions that might have been asked."""
    seen = corrected([each.difference.p_value for each in questions], correction, family)
    at_worst = corrected([each.difference.p_value_at_worst for each in questions], correction, family)
    return [
        Contrast(
            **question._asdict(),
            adjusted_p=p_value,
            finding=_finding(question.difference, p_value, worst),
            level=ALPHA if correction == "none" else ALPHA / family,
        )
        for question, p_value, worst in zip(questions, seen, at_worst, strict=True)
    ]


def pairs_among(means: Mapping[str, float | None]) -> tuple[list[tuple[str, str]], int]:
    """Subjects with their references, and the size of their family.

    Many are compared with their leader only. The data chose that leader, so the family is still every pair.
    """
    family = math.comb(len(means), 2)
    if len(means) <= _MOST_FOR_ALL_PAIRS:
        return [(later, earlier) for earlier, later in itertools.combinations(means, 2)], family
    leader, *others = best_first(means)
    return [(name, leader) for name in others], family


def best_first(means: Mapping[str, float | None]) -> list[str]:
    return sorted(means, key=lambda name: math.inf if (mean := means[name]) is None else -mean)


def _finding(difference: Difference, p_value: float, at_worst: float) -> Finding | Literal["undecided"]:
    if p_value >= ALPHA:
        return "no clear difference"
    return "undecided" if at_worst >= ALPHA else "better" if (difference.change or 0) > 0 else "worse"


def _cases_for(size: float, variance: float, step: float, level: float, cases: int) -> int:
    """It allows for the imagined rise and fall, and for Student's wider tails. Two digits are all that it can claim."""
    z_level, z_power = (NormalDist().inv_cdf(share) for share in (1 - level / 2, _POWER))
    while True:
        critical = z_level * (1 + (z_level**2 + 1) / (4 * (cases - 1)))
        spread = math.sqrt(cases * variance + 2 * (step**2 + size**2))
        if cases * size >= critical * spread + z_power * math.sqrt(cases * variance):
            return cases
        cases += 10 ** max(len(str(cases)) - 2, 0)
        cases = round(cases, min(2 - len(str(cases)), 0))
