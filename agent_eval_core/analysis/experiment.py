"""Several arms on the same cases: which is better, by how much, at what cost, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_eval_core.analysis.arms import SPENDING, Arm, mean_of
from agent_eval_core.analysis.comparison import common_range
from agent_eval_core.analysis.contrasts import Contrast, Question, answer, best_first, pairs_among
from agent_eval_core.analysis.differences import Difference
from agent_eval_core.analysis.factors import Factor, factors_of
from agent_eval_core.analysis.intervals import Interval
from agent_eval_core.store.manifest import Correction

_SCORE_RANGE = (0, 1)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    arms: Mapping[str, Arm]
    correction: Correction = "holm"
    is_one_run: bool = True
    per_judge: bool = False

    @cached_property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(case for arm in self.arms.values() for case in arm.cases))

    @cached_property
    def ranking(self) -> list[Arm]:
        return [self.arms[name] for name in best_first({name: arm.score for name, arm in self.arms.items()})]

    @property
    def leader(self) -> Arm:
        """It has the highest score, controls aside. That alone does not make it better."""
        return min(self.ranking, key=lambda arm: arm.info.is_control)

    @cached_property
    def _pairs(self) -> tuple[list[tuple[str, str]], int]:
        lifts = [(name, arm.control) for name, arm in self.arms.items() if arm.control]
        controls = {control for _, control in lifts}
        pairs, family = pairs_among({name: arm.score for name, arm in self.arms.items() if name not in controls})
        return [*lifts, *pairs], len(lifts) + family

    @property
    def family(self) -> int:
        return self._pairs[1]

    @cached_property
    def contrasts(self) -> list[Contrast]:
        questions = [
            Question(new, old, Difference.between(self.arms[old].scores, self.arms[new].scores, _SCORE_RANGE))
            for new, old in self._pairs[0]
        ]
        return answer(questions, self.correction, self.family)

    @cached_property
    def judge_contrasts(self) -> list[Contrast]:
        """A family of their own."""
        questions = [
            Question(new, old, Difference.between(self.arms[old].by_judge[j], self.arms[new].by_judge[j], bounds), j)
            for new, old in self._pairs[0]
            for j, bounds in self._judges.items()
        ]
        return answer(questions, self.correction, self.family * len(self._judges))

    @cached_property
    def _judges(self) -> dict[str, Interval | None]:
        """Those that every arm has and that gave numbers or booleans, with their ranges."""
        arms = list(self.arms.values())
        shared = [name for name in arms[0].by_judge if all(name in arm.by_judge for arm in arms)]
        return {
            name: common_range(judge for arm in arms for judge in arm.judges if judge.name == name)
            for name in shared
            if any(scores.values for arm in arms for scores in arm.by_judge[name].values())
        }

    @cached_property
    def rivalries(self) -> list[Contrast]:
        """The leader's contrasts, the one that does most to stop it from winning first."""
        name, places = self.leader.name, {arm.name: place for place, arm in enumerate(self.ranking)}

        def threat(each: Contrast) -> tuple[int, int]:
            rival = each.reference if each.subject == name else each.subject
            return (1 if not each.is_clear else 2 if winner_of(each) == name else 0), places[rival]

        return sorted((each for each in self.contrasts if name in (each.subject, each.reference)), key=threat)

    @property
    def winner(self) -> str | None:
        """The leader, if it is clearly better than all that it was compared with."""
        name = self.leader.name
        return name if self.rivalries and winner_of(self.rivalries[0]) == name else None

    @cached_property
    def lifts(self) -> dict[str, list[Contrast]]:
        """By arm: against its control, in the score and then in each judge."""
        found: dict[str, list[Contrast]] = {name: [] for name, arm in self.arms.items() if arm.control}
        for each in (*self.contrasts, *self.judge_contrasts) if found else ():
            if self.arms[each.subject].control == each.reference:
                found[each.subject].append(each)
        return found

    @cached_property
    def factors(self) -> list[Factor]:
        return factors_of(list(self.arms.values())) if self.is_one_run else []

    @cached_property
    def effects(self) -> list[Contrast]:
        """Those on the score are one family, and those on the judges another."""
        return self._effects({None: _SCORE_RANGE}) + self._effects(dict(self._judges.items()) if self.per_judge else {})

    def _effects(self, responses: Mapping[str | None, Interval | None]) -> list[Contrast]:
        asked = [factor.questions(judge, bounds) for judge, bounds in responses.items() for factor in self.factors]
        questions = [question for some, _ in asked for question in some]
        return answer(questions, self.correction, sum(family for _, family in asked))

    def spending_between(self, subject: str, reference: str) -> dict[str, Difference]:
        """On the cases that both completed."""
        new, old = self.arms[subject].spending, self.arms[reference].spending
        return {kind: found for kind in SPENDING if (found := Difference.between(old[kind], new[kind])).pairs}

    @cached_property
    def spending(self) -> dict[str, tuple[int, dict[str, float | None]]]:
        """For each kind: on how many cases all the arms that know it completed, and each one's mean for a trial."""
        found = {}
        for kind in SPENDING:
            sides = {name: arm.spending[kind] for name, arm in self.arms.items()}
            known = {name: side for name, side in sides.items() if any(each.values for each in side.values())}
            cases = [case for case in self.cases if all(case in side and side[case].values for side in known.values())]
            if known and cases:
                means = {name: mean_of(mean_of(side[case].values) for case in cases) for name, side in known.items()}
                found[kind] = (len(cases), means)
        return found

    @cached_property
    def front(self) -> tuple[str, Sequence[str]] | None:
        """A kind of spending, and the arms that no other matches in both that and score while beating it in one."""
        kind = next((kind for kind, (_, means) in self.spending.items() if len(means) > 1), None)
        if kind is None:
            return None
        costs = self.spending[kind][1]
        points = sorted(
            (cost, -score, name)
            for name, cost in costs.items()
            if cost is not None and (score := self.arms[name].score) is not None
        )
        kept = points[:1]
        for point in points[1:]:
            if point[1] < kept[-1][1] or point[:2] == kept[-1][:2]:
                kept.append(point)
        return kind, [name for _, _, name in kept]


def winner_of(contrast: Contrast) -> str | None:
    return {"better": contrast.subject, "worse": contrast.reference}.get(contrast.finding)
