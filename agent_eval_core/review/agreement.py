"""Where each judge disagrees with the reviewer."""

from collections.abc import Mapping, Sequence

from agent_eval_core.analysis.results import Results
from agent_eval_core.records import Record, Row, Value
from agent_eval_core.store.manifest import JudgeInfo, Judging


class Disagreement(Record):
    trial: str
    value: Value
    rationale: str | None
    comment: str


class Agreement(Record):
    judge: str
    rule: str | None
    """How its numbers were read as pass or fail, or why its values cannot be."""
    accepted: int
    rejected: int
    """By the reviewer, of the trials that the judge passed or failed."""
    not_compared: int
    too_lenient: list[Disagreement]
    """The judge passed what the reviewer rejected."""
    too_strict: list[Disagreement]

    @property
    def compared(self) -> int:
        return self.accepted + self.rejected

    @property
    def agreed(self) -> int:
        return self.compared - len(self.too_lenient) - len(self.too_strict)


def agreements(results: Results, comments: Mapping[str, str]) -> list[Agreement]:
    judging, rows = results.manifest.judging, [row for row in results.rows if row.case_id in comments]
    return [_agreement(judge, judging, rows, comments) for judge in judging.judges]


def has_failed(row: Row, judging: Judging) -> bool:
    passes = (_passes(_value(row, judge), _pass_mark(judge, judging)[0]) for judge in judging.judges)
    return bool(row.error) or False in passes


def _agreement(judge: JudgeInfo, judging: Judging, rows: Sequence[Row], comments: Mapping[str, str]) -> Agreement:
    mark, rule = _pass_mark(judge, judging)
    values = [(row, value) for row in rows if (value := _value(row, judge)) is not None]
    compared = [(row, value) for row, value in values if _passes(value, mark) is not None]
    differing = [
        Disagreement(
            trial=row.case_id, value=value, rationale=row.verdicts[judge.name].rationale, comment=comments[row.case_id]
        )
        for row, value in compared
        if _passes(value, mark) == bool(comments[row.case_id])
    ]
    kinds = {type(value) for _, value in values}
    rejected = sum(bool(comments[row.case_id]) for row, _ in compared)
    return Agreement(
        judge=judge.name,
        rule=rule if kinds & {int, float} else "a label is neither a pass nor a fail" if str in kinds else None,
        accepted=len(compared) - rejected,
        rejected=rejected,
        not_compared=len(rows) - len(compared),
        too_lenient=[each for each in differing if each.comment],
        too_strict=[each for each in differing if not each.comment],
    )


def _value(row: Row, judge: JudgeInfo) -> Value | None:
    return verdict.value if (verdict := row.verdicts.get(judge.name)) else None


def _pass_mark(judge: JudgeInfo, judging: Judging) -> tuple[float | None, str]:
    threshold = judging.thresholds.get(judge.name)
    if threshold and threshold.min_mean is not None:
        return threshold.min_mean, f"{threshold.min_mean:g} or more passes: its min_mean"
    if judge.score_range:
        middle = sum(judge.score_range) / 2
        return middle, f"{middle:g} or more passes: the middle of its range"
    return None, "its numbers need a min_mean or a score_range to be compared"


def _passes(value: Value | None, mark: float | None) -> bool | None:
    if isinstance(value, bool):
        return value
    return None if value is None or mark is None or isinstance(value, str) else value >= mark
