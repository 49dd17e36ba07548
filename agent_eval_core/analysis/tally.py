"""Counts the pairwise judge's verdicts. A is this run and B the baseline."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_eval_core.analysis.aggregates import Aggregate, aggregate
from agent_eval_core.analysis.intervals import Interval, difference_interval
from agent_eval_core.records import Row, Value, Verdict
from agent_eval_core.store.manifest import JudgeInfo

WIN, LOSS, TIE = "A", "B", "tie"
_POINTS: dict[Value | None, int] = {WIN: 1, LOSS: -1, TIE: 0}


@dataclass(frozen=True)
class Tally:
    judge: JudgeInfo
    rows: Sequence[Row]

    @cached_property
    def compared(self) -> list[tuple[Row, Verdict]]:
        """Errors included."""
        measured = ((row, row.verdicts[self.judge.name]) for row in self.rows if row.is_measured)
        return [(row, verdict) for row, verdict in measured if verdict.status != "skipped"]

    @cached_property
    def counts(self) -> Counter[Value | None]:
        """None counts the errors."""
        return Counter(verdict.value for _, verdict in self.compared)

    @cached_property
    def wins(self) -> Aggregate:
        """As if it were a judge that passes the trials that won."""
        return aggregate(self.judge, [self._as_pass_or_fail(row) for row in self.rows])

    @cached_property
    def _points(self) -> list[float]:
        by_case = defaultdict(list)
        for row, verdict in self.compared:
            if verdict.status == "scored":
                by_case[row.task_id].append(_POINTS[verdict.value])
        return [sum(points) / len(points) for points in by_case.values()]

    @property
    def margin(self) -> float | None:
        """The share of wins less the share of losses, with each case counting once."""
        return sum(self._points) / len(self._points) if self._points else None

    @property
    def interval(self) -> Interval | None:
        return difference_interval(self._points, 1)

    def _as_pass_or_fail(self, row: Row) -> Row:
        verdict = row.verdicts.get(self.judge.name)
        if not verdict or verdict.status != "scored":
            return row
        return row.changed(verdicts={self.judge.name: verdict.changed(value=verdict.value == WIN)})
