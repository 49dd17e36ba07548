"""One condition's trials against the baseline's. It needs nothing but what the run has stored."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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

    @classmethod
    def of(
        cls, old: Sequence[Row], old_judges: Sequence[JudgeInfo], new: Sequence[Row], judges: Sequence[JudgeInfo]
    ) -> "Comparison":
        """With any other trials in the baseline's place, such as a control's."""
        trials = [ScoredTrial.of(row).changed(condition=None) for row in old]
        return cls(Baseline(run_id="", judges=list(old_judges), trials=trials), judges, new)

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
                score_range=common_range([earlier[judge.name], judge]),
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


def common_range(versions: Iterable[JudgeInfo]) -> Interval | None:
    """Another tool's run records neither a hash nor a range, and is taken to have had that of the others."""
    ranges = [judge.score_range for judge in versions if judge.hash or judge.score_range]
    known = [each for each in ranges if each]
    return (min(low for low, _ in known), max(high for _, high in known)) if known and known == ranges else None
