"""One condition's trials against the baseline's. It needs nothing but what the run has stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_eval_core.analysis.differences import Difference, Scores
from agent_eval_core.analysis.intervals import Interval
from agent_eval_core.records import Outcome, Row
from agent_eval_core.store.manifest import Baseline, JudgeInfo
from agent_eval_core.store.scored_trial import ScoredTrial


@dataclass(frozen=True)
class Comparison:
    baseline: Baseline
    judges: Sequence[JudgeInfo]
    rows: Sequence[Row]

    @cached_property
    def _before(self) -> Mapping[str, Sequence[ScoredTrial]]:
        return self.baseline.cases_for(self.rows[0].condition) if self.rows else {}

    @cached_property
    def _after(self) -> Mapping[str, Sequence[ScoredTrial]]:
        trials = defaultdict(list)
        for row in self.rows:
            trials[row.task_id].append(ScoredTrial.of(row))
        return dict(trials)

    @cached_property
    def shared(self) -> dict[str, tuple[Sequence[ScoredTrial], Sequence[ScoredTrial]]]:
        """The baseline's trials and this run's, by case."""
        return {case: (self._before[case], now) for case, now in self._after.items() if case in self._before}

    @property
    def added(self) -> list[str]:
        return [case for case in self._after if case not in self._before]

    @property
    def removed(self) -> list[str]:
        return [case for case in self._before if case not in self._after]

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """For the judges that both runs have."""
        earlier = {judge.name: judge for judge in self.baseline.judges}
        return {
            judge.name: Difference(
                cases={
                    case: (_scores(old, judge.name), _scores(new, judge.name))
                    for case, (old, new) in self.shared.items()
                },
                score_range=_common_range(earlier[judge.name], judge),
            )
            for judge in self.judges
            if judge.name in earlier
        }

    @cached_property
    def cost(self) -> Difference:
        """A trial that failed may have stopped early, which would pass for a saving."""
        return Difference(cases={case: (_costs(old), _costs(new)) for case, (old, new) in self.shared.items()})


def _scores(trials: Sequence[ScoredTrial], judge: str) -> Scores:
    given = [trial.scores[judge] for trial in trials if judge in trial.scores]
    values = [value for value in given if value is not None]
    return Scores(values, len(given) - len(values), sum(trial.outcome is Outcome.UNMEASURED for trial in trials))


def _costs(trials: Sequence[ScoredTrial]) -> Scores:
    return Scores([each.cost_usd for each in trials if each.outcome is Outcome.COMPLETED and each.cost_usd is not None])


def _common_range(old: JudgeInfo, new: JudgeInfo) -> Interval | None:
    """Another tool's run records neither a hash nor a range, and is taken to have had today's."""
    ranges = (old.score_range if old.hash else new.score_range, new.score_range)
    return (min(ranges[0][0], ranges[1][0]), max(ranges[0][1], ranges[1][1])) if ranges[0] and ranges[1] else None
