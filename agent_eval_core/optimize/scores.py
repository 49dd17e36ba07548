"""Whether one run did better than another on the same cases."""

from collections import defaultdict

from agent_eval_core.analysis.differences import Difference, Scores, finding
from agent_eval_core.analysis.results import Results
from agent_eval_core.records import Outcome, Record, Row
from agent_eval_core.text import one_line


class Change(Record):
    before: float
    after: float
    interval: tuple[float, float] | None
    """95%, of the difference, paired by case."""
    finding: str
    improved: list[str]
    regressed: list[str]


def score_of(results: Results, row: Row) -> float:
    """The trial's reward. An agent that failed earns nothing, whatever it left."""
    return (row.outcome is Outcome.COMPLETED and results.rewards[row.case_id].value) or 0.0


def mean_score(results: Results) -> float:
    return round(sum(score_of(results, row) for row in results.rows) / len(results.rows), 9)


def gap_in(results: Results) -> str | None:
    """Why the run has no score that can be relied on."""
    for row in results.rows:
        if not row.is_measured:
            return one_line(f"{row.case_id} is unmeasured: {row.error}")
        for name, verdict in row.verdicts.items():
            if verdict.status == "errored":
                return one_line(f"{name} could not judge {row.case_id}: {verdict.error}")
        if fault := results.rewards[row.case_id].fault:
            return f"the reward of {row.case_id} cannot be worked out: {fault}"
    for name, (low, high) in results.rewarder.cut(results.rows).items():
        return f"{name} gives numbers outside {low:g} to {high:g}; set its score_range"
    if not any(_scored(results)):
        return "no judge gave a pass, a fail or a number"
    return None


def setback(best: Results, tried: Results) -> str | None:
    """Why `tried` is no improvement. Neither run has a gap."""
    if escaped := sorted(_scored(best) - _scored(tried)):
        return "{1} no longer scores {0}".format(*escaped[0])
    if broken := sorted(_breaches(tried) - _breaches(best)):
        return "it breaches {}'s {}".format(*broken[0])
    if mean_score(tried) <= mean_score(best):
        return "worse" if mean_score(tried) < mean_score(best) else "no better"
    return None


def change_between(old: Results, new: Results) -> Change:
    difference = Difference.between(_by_case(old), _by_case(new), (0, 1))
    return Change(
        before=mean_score(old),
        after=mean_score(new),
        interval=difference.interval,
        finding=finding(difference.interval),
        improved=difference.improved,
        regressed=difference.regressed,
    )


def _by_case(results: Results) -> dict[str, Scores]:
    cases: dict[str, Scores] = defaultdict(lambda: Scores([]))
    for row in results.rows:
        cases[row.task_id].values.append(score_of(results, row))
    return cases


def _scored(results: Results) -> set[tuple[str, str]]:
    verdicts = ((row, name, verdict) for row in results.rows for name, verdict in row.verdicts.items())
    return {(row.task_id, name) for row, name, verdict in verdicts if isinstance(verdict.value, int | float)}


def _breaches(results: Results) -> set[tuple[str, str]]:
    return {(check.judge, check.rule) for check in results.gate.checks if check.status == "breached"}
