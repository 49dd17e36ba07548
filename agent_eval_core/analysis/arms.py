"""One condition of one run, as a side of a comparison. Each trial gives it one score and one pass or fail."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_eval_core.analysis.differences import Scores
from agent_eval_core.analysis.intervals import Interval, rate_interval, score_interval
from agent_eval_core.analysis.reward import TrialReward
from agent_eval_core.records import Outcome, Row
from agent_eval_core.store.manifest import ConditionInfo, JudgeInfo

ByCase = Mapping[str, Scores]
_USUAL_KS = (1, 2, 3, 5, 10, 20, 50, 100)
_MOST_PATHS = 5
SPENDING: dict[str, Callable[[Row], float | None]] = {
    "cost_usd": lambda row: row.cost_usd,
    "tokens": lambda row: sum(row.token_usage.values()) if row.token_usage else _reported(row, "total_tokens"),
    "duration_s": lambda row: row.duration_s,
}
"""The best measure of cost comes first."""


@dataclass(frozen=True, kw_only=True)
class Arm:
    name: str
    info: ConditionInfo
    control: str | None
    """The name of another arm."""
    judges: Sequence[JudgeInfo]
    rows: Sequence[Row]
    rewards: Mapping[str, TrialReward]

    @cached_property
    def cases(self) -> Mapping[str, Sequence[Row]]:
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.task_id].append(row)
        return dict(rows)

    @cached_property
    def scores(self) -> ByCase:
        return self._by_case(self._score)

    @cached_property
    def passes(self) -> ByCase:
        return self._by_case(self._has_passed)

    @cached_property
    def by_judge(self) -> Mapping[str, ByCase]:
        return {
            judge.name: {case: _judged(rows, judge.name) for case, rows in self.cases.items()} for judge in self.judges
        }

    @cached_property
    def spending(self) -> Mapping[str, ByCase]:
        """Of completed trials. One that failed may have stopped early, which would pass for a saving."""
        return {
            kind: {
                case: Scores(_known(read(row) for row in rows if row.outcome is Outcome.COMPLETED))
                for case, rows in self.cases.items()
            }
            for kind, read in SPENDING.items()
        }

    @cached_property
    def total(self) -> Scores:
        return Scores.total(self.scores.values())

    @cached_property
    def score(self) -> float | None:
        return mean_of(self.total.values)

    @property
    def score_interval(self) -> Interval | None:
        return score_interval(clusters) if (clusters := _clusters(self.scores)) else None

    @property
    def pass_rate(self) -> float | None:
        return mean_of(Scores.total(self.passes.values()).values)

    @property
    def pass_interval(self) -> Interval | None:
        return rate_interval(clusters) if (clusters := _clusters(self.passes)) else None

    @cached_property
    def repeated(self) -> Mapping[int, tuple[float, float, int]]:
        """For each k: pass@k, pass^k, and the number of cases with at least k known trials, which they are over."""
        tallies = [(len(values), int(sum(values))) for values in _clusters(self.passes)]
        most = max((count for count, _ in tallies), default=0)
        found = {}
        for k in sorted({*(k for k in _USUAL_KS if k < most), most} - {0}):
            chances = [pass_chances(count, passed, k) for count, passed in tallies if count >= k]
            at_least_one, every = (sum(each) / len(chances) for each in zip(*chances, strict=True))
            found[k] = (at_least_one, every, len(chances))
        return found

    @property
    def flaky(self) -> list[str]:
        return [case for case, passes in self.passes.items() if len(set(passes.values)) > 1]

    @cached_property
    def activity(self) -> Mapping[str, float | None]:
        """Over the measured trials, or those of them that have the figure."""
        rows = [row for row in self.rows if row.is_measured]
        return {
            "timeout_rate": mean_of(row.has_timed_out for row in rows),
            "agent_failure_rate": mean_of(row.status == "agent_failed" for row in rows),
            "validation_failure_rate": mean_of(row.validation_status == "failed" for row in rows if row.validation),
            "changed_files": mean_of(len(row.diff.touched_paths) for row in rows if row.diff),
            "tool_calls": mean_of(map(_tool_calls, rows)),
        }

    @property
    def top_paths(self) -> dict[str, int]:
        """With the number of trials that changed each."""
        counts = Counter(path for row in self.rows if row.diff for path in row.diff.touched_paths)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_PATHS])

    def _by_case(self, read: Callable[[Row], float | None]) -> ByCase:
        found = {}
        for case, rows in self.cases.items():
            measured = [row for row in rows if row.is_measured]
            values = _known(map(read, measured))
            found[case] = Scores(values, len(measured) - len(values), len(rows) - len(measured))
        return found

    def _score(self, row: Row) -> float | None:
        if row.outcome is Outcome.AGENT_FAILED:
            return 0.0
        if self._has_error(row):
            return None
        return self.rewards[row.case_id].value if self.judges else 1.0

    def _has_passed(self, row: Row) -> bool | None:
        if row.outcome is Outcome.AGENT_FAILED:
            return False
        if self._has_error(row):
            return None
        return not any(row.verdicts[judge.name].value is False for judge in self.judges)

    def _has_error(self, row: Row) -> bool:
        return any(row.verdicts[judge.name].status == "errored" for judge in self.judges)


def pass_chances(count: int, passed: int, k: int) -> tuple[float, float]:
    """That at least one of k trials drawn from these passes, and that all do."""
    ways = math.comb(count, k)
    return 1 - math.comb(count - passed, k) / ways, math.comb(passed, k) / ways


def mean_of(values: Iterable[float | None]) -> float | None:
    known = _known(values)
    return sum(known) / len(known) if known else None


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _clusters(by_case: ByCase) -> list[list[float]]:
    return [scores.values for scores in by_case.values() if scores.values]


def _judged(rows: Sequence[Row], judge: str) -> Scores:
    verdicts = [row.verdicts[judge] for row in rows if row.is_measured]
    values = [verdict.value for verdict in verdicts if isinstance(verdict.value, int | float)]
    return Scores(values, sum(verdict.status == "errored" for verdict in verdicts), len(rows) - len(verdicts))


def _tool_calls(row: Row) -> float | None:
    return _reported(row, "tool_call_count") if row.tool_calls is None else sum(row.tool_calls.values())


def _reported(row: Row, figure: str) -> float | None:
    return getattr(row.telemetry, figure, None)
