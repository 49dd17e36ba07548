"""One figure on two sides, paired by case. Repetitions are averaged first, so each case counts once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from agent_eval_core.analysis.intervals import Interval, difference_interval, difference_p_value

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

    @classmethod
    def between(
        cls, old: Mapping[str, Scores], new: Mapping[str, Scores], score_range: Interval | None = None
    ) -> "Difference":
        return cls(cases={case: (old[case], new[case]) for case in new if case in old}, score_range=score_range)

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

    @cached_property
    def change(self) -> float | None:
        return _rounded_mean([new - old for old, new in self.pairs.values()]) if self.pairs else None

    @property
    def _width(self) -> float | None:
        return self.bounds[1] - self.bounds[0] if self.bounds else None

    @cached_property
    def interval(self) -> Interval | None:
        return difference_interval(list(self.changes.values()), self._width)

    @cached_property
    def p_value(self) -> float:
        return difference_p_value(list(self.changes.values()), self._width)

    @cached_property
    def gaps(self) -> int:
        return sum(side.gaps for sides in self.cases.values() for side in sides)

    @property
    def p_value_at_worst(self) -> float:
        """With every gap set against the change that was seen."""
        if not self.gaps or not self.change:
            return self.p_value
        changes = self._filled(is_favourable=self.change < 0)
        if not changes or sum(changes) * self.change <= 0:
            return 1.0
        return max(self.p_value, difference_p_value([round(each, _DIGITS) for each in changes], self._width))

    @property
    def regressed(self) -> list[str]:
        """The greatest fall first."""
        return sorted((case for case, change in self.changes.items() if change < 0), key=self.changes.__getitem__)

    @property
    def improved(self) -> list[str]:
        return sorted((case for case, change in self.changes.items() if change > 0), key=lambda c: -self.changes[c])

    def extremes(self) -> Interval | None:
        """The change with every gap in either run at its worst, and at its best. None if that has no limit."""
        worst, best = self._filled(is_favourable=False), self._filled(is_favourable=True)
        return (_rounded_mean(worst), _rounded_mean(best)) if worst else None

    def _filled(self, *, is_favourable: bool) -> list[float]:
        open_cases = [sides for sides in self.cases.values() if all(side.values or side.gaps for side in sides)]
        if not self.bounds and any(side.gaps for sides in open_cases for side in sides):
            return []
        old_at, new_at = sorted(self.bounds or (0, 0), reverse=not is_favourable)
        return [new.mean(new_at) - old.mean(old_at) for old, new in open_cases]


def finding(interval: Interval | None) -> Finding:
    low, high = interval or (0, 0)
    return "better" if low > 0 else "worse" if high < 0 else "no clear difference"


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _rounded_mean(changes: list[float]) -> float:
    return round(_mean(changes), _DIGITS) + 0.0  # the sum turns -0.0 into 0.0
