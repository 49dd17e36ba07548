"""One figure in two runs, paired by case. Repetitions are averaged first, so each case counts once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from agent_eval_core.analysis.intervals import Interval, difference_interval

Finding = Literal["better", "worse", "no clear difference"]
_DIGITS = 12
"""Beyond these, a difference is the arithmetic's."""


class Scores(NamedTuple):
    """One judge on some trials of one run."""

    values: list[float]
    errored: int = 0
    unmeasured: int = 0

    @classmethod
    def total(cls, parts: Iterable["Scores"]) -> "Scores":
        parts = list(parts)
        values = [value for part in parts for value in part.values]
        return cls(values, sum(part.errored for part in parts), sum(part.unmeasured for part in parts))

    @property
    def gaps(self) -> int:
        return self.errored + self.unmeasured

    def mean(self, gaps_at: float) -> float:
        return (sum(self.values) + self.gaps * gaps_at) / (len(self.values) + self.gaps)


@dataclass(frozen=True, kw_only=True)
class Difference:
    cases: Mapping[str, tuple[Scores, Scores]]
    """The baseline's scores and this run's, for each case that both planned."""
    score_range: Interval | None = None

    @cached_property
    def pairs(self) -> dict[str, tuple[float, float]]:
        """The two means, for each case that has a score in both runs."""
        both = ((case, old.values, new.values) for case, (old, new) in self.cases.items() if old.values and new.values)
        return {case: (_mean(old), _mean(new)) for case, old, new in both}

    @cached_property
    def is_boolean(self) -> bool:
        values = [value for sides in self.cases.values() for side in sides for value in side.values]
        return bool(values) and all(isinstance(value, bool) for value in values)

    @property
    def bounds(self) -> Interval | None:
        return (0, 1) if self.is_boolean and not self.score_range else self.score_range

    @cached_property
    def changes(self) -> dict[str, float]:
        return {case: round(new - old, _DIGITS) for case, (old, new) in self.pairs.items()}

    @property
    def before(self) -> float | None:
        return _mean([old for old, _ in self.pairs.values()]) if self.pairs else None

    @property
    def after(self) -> float | None:
        return _mean([new for _, new in self.pairs.values()]) if self.pairs else None

    @property
    def change(self) -> float | None:
        return _mean_change(self.pairs.values()) if self.pairs else None

    @cached_property
    def interval(self) -> Interval | None:
        width = self.bounds and self.bounds[1] - self.bounds[0]
        return difference_interval(list(self.changes.values()), width or None, is_all_or_nothing=self.is_boolean)

    @property
    def regressed(self) -> list[str]:
        """The greatest fall first."""
        return sorted((case for case, change in self.changes.items() if change < 0), key=self.changes.__getitem__)

    @property
    def improved(self) -> list[str]:
        return sorted((case for case, change in self.changes.items() if change > 0), key=lambda c: -self.changes[c])

    def extremes(self) -> Interval | None:
        """The change with every gap in either run at its worst, and at its best. None if that has no limit."""
        open_cases = [sides for sides in self.cases.values() if all(side.values or side.gaps for side in sides)]
        if not open_cases or (not self.bounds and any(side.gaps for sides in open_cases for side in sides)):
            return None
        low, high = self.bounds or (0, 0)
        worst = _mean_change((old.mean(high), new.mean(low)) for old, new in open_cases)
        return worst, _mean_change((old.mean(low), new.mean(high)) for old, new in open_cases)


def finding(interval: Interval | None) -> Finding:
    low, high = interval or (0, 0)
    return "better" if low > 0 else "worse" if high < 0 else "no clear difference"


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _mean_change(pairs: Iterable[tuple[float, float]]) -> float:
    return round(_mean([new - old for old, new in pairs]), _DIGITS) + 0.0  # the sum turns -0.0 into 0.0
