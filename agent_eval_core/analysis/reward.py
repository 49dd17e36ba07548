"""`reward`: one number from 0 to 1 for each trial. It has no part in the verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent_eval_core.analysis.formula import Formula, FormulaError
from agent_eval_core.config.judges import PAIRWISE, Reward
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems, did_you_mean
from agent_eval_core.records import Row
from agent_eval_core.store.manifest import Judging

_USUAL_RANGE = (1, 5)


class TrialReward(NamedTuple):
    value: float | None
    fault: str | None = None
    """Why the formula failed, which gives 0."""


class Rewarder:
    def __init__(self, judging: Judging) -> None:
        self._rule = rule = judging.reward
        self._formula = rule and _formula(rule)
        usual = (rule and rule.score_range) or _USUAL_RANGE
        raw = () if not rule else [rule.judge] if rule.judge and not rule.normalize else rule.raw
        self._ranges = {each.name: (0, 1) if each.name in raw else each.score_range or usual for each in judging.judges}
        needed = self._formula.names if self._formula else {rule and rule.judge}
        self.missing = [name for name in judging.dropped if name in needed]
        """The judges that it cannot do without, and that `--no-llm-judges` left out."""

    def __call__(self, row: Row) -> TrialReward:
        if not row.is_measured or self.missing or not self._ranges:
            return TrialReward(None)
        rule, given = self._rule, {name: row.verdicts[name].value for name in self._ranges}
        is_gated = not rule or (not rule.judge if rule.gate is None else rule.gate)
        if is_gated and any(value is False for value in given.values()):
            return TrialReward(0.0)
        values = {name: self._scaled(name, value) for name, value in given.items() if isinstance(value, int | float)}
        if not rule:
            numbers = [value for name, value in values.items() if given[name] is not True]
            has_error = any(row.verdicts[name].status == "errored" for name in given)
            return TrialReward(sum(numbers) / len(numbers) if numbers else float(not has_error))
        if rule.judge:
            return TrialReward(values.get(rule.judge, 0.0))
        try:
            return TrialReward(_clamped(self._formula(values) if self._formula else _weighted(values, rule.weights)))
        except FormulaError as error:
            return TrialReward(0.0, str(error))

    def cut(self, rows: Sequence[Row]) -> dict[str, tuple[float, float]]:
        """The judges whose numbers left the range that they are taken to have, with that range."""
        values = ((name, row.verdicts[name].value) for row in rows if row.is_measured for name in self._ranges)
        return {
            name: self._ranges[name]
            for name, value in values
            if isinstance(value, int | float)
            and not isinstance(value, bool)
            and not self._ranges[name][0] <= value <= self._ranges[name][1]
        }

    def _scaled(self, name: str, value: float) -> float:
        low, high = (0, 1) if isinstance(value, bool) else self._ranges[name]
        return _clamped((value - low) / (high - low))


def check_reward(config: EvalConfig, problems: Problems) -> None:
    if not (rule := config.reward):
        return
    try:
        formula = _formula(rule)
    except FormulaError as error:
        problems.error("reward.formula", str(error))
        return
    known = {judge.name for judge in config.judges} - {PAIRWISE}
    named = {
        "judge": [rule.judge] if rule.judge else [],
        "weights": list(rule.weights),
        "raw": rule.raw,
        "formula": sorted(formula.names) if formula else [],
    }
    for key, names in named.items():
        for name in (name for name in names if name not in known):
            problems.error(f"reward.{key}", f"there is no judge {name!r}{did_you_mean(name, known)}")
    if formula and rule.weights:
        problems.warn("reward.weights", "has no effect: the formula is used instead")
    if not (formula or rule.judge or any(rule.weights.values())):
        problems.warn("reward", "is always 0: it needs a judge, a formula or weights")
    if rule.normalize and not rule.judge:
        problems.warn("reward.normalize", "has no effect without reward.judge")


def _formula(rule: Reward) -> Formula | None:
    return Formula(rule.formula) if rule.formula and rule.formula.strip() != "weighted" else None


def _weighted(values: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = sum(weights.get(name, 0) for name in values)
    return sum(weights.get(name, 0) * value for name, value in values.items()) / total if total else 0.0


def _clamped(value: float) -> float:
    return min(max(value, 0.0), 1.0)
