"""Main effects: one level of a factor against another, over the settings of the other factors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_eval_core.analysis.arms import Arm, mean_of
from agent_eval_core.analysis.contrasts import Question, pairs_among
from agent_eval_core.analysis.differences import Difference, Scores
from agent_eval_core.analysis.intervals import Interval

_Setting = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Factor:
    name: str
    arms: Mapping[str, Mapping[_Setting, Arm]]
    """By this factor's level, and then by the levels of the others."""

    @cached_property
    def means(self) -> dict[str, float | None]:
        return {level: mean_of(arm.score for arm in arms.values()) for level, arms in self.arms.items()}

    def questions(self, judge: str | None, bounds: Interval | None) -> tuple[list[Question], int]:
        """And the size of their family."""
        pairs, family = pairs_among(self.means)
        asked = [Question(*pair, self._difference(*pair, judge, bounds), judge, self.name) for pair in pairs]
        return asked, family

    def _difference(self, subject: str, reference: str, judge: str | None, bounds: Interval | None) -> Difference:
        """Only settings that both levels were run with count, so that no other factor is mistaken for this one."""
        settings = [setting for setting in self.arms[subject] if setting in self.arms[reference]]
        old, new = (_pooled((self.arms[level][each] for each in settings), judge) for level in (reference, subject))
        return Difference.between(old, new, bounds)


def factors_of(arms: Sequence[Arm]) -> list[Factor]:
    """None unless two vary: the effect of a lone factor is the difference between the conditions."""
    found: dict[str, dict[str, dict[_Setting, Arm]]] = {}
    for arm in sorted(arms, key=lambda arm: not arm.info.is_control):
        for name, level in arm.info.levels.items():
            others = tuple(sorted(item for item in arm.info.levels.items() if item[0] != name))
            found.setdefault(name, {}).setdefault(level, {})[others] = arm
    varied = [Factor(name, levels) for name, levels in found.items() if len(levels) > 1]
    return varied if len(varied) > 1 else []


def _pooled(arms: Iterable[Arm], judge: str | None) -> dict[str, Scores]:
    parts: dict[str, list[Scores]] = {}
    for arm in arms:
        for case, scores in (arm.by_judge[judge] if judge else arm.scores).items():
            parts.setdefault(case, []).append(scores)
    return {case: Scores.total(each) for case, each in parts.items()}
