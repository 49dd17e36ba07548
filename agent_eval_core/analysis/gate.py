"""The verdict. Everything that shows one gets it from here."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from agent_eval_core.analysis.aggregates import Aggregate, Counts
from agent_eval_core.analysis.differences import Difference, Scores
from agent_eval_core.config.judges import AGENT_COMPLETED, PAIRWISE, Threshold
from agent_eval_core.records import Record
from agent_eval_core.store.manifest import Judging

Status = Literal["held", "breached", "undecided", "not_evaluated"]
RunVerdict = Literal["pass", "fail", "incomplete"]
CONTROL = "control"
_Finding = tuple[Status, str]


class _Reference(NamedTuple):
    """What a rule holds a judge's mean against."""

    name: str
    sides: str
    flag: str
    sign: int
    """The least change that is allowed is the rule's limit times this."""
    demand: str


_REFERENCES = {
    "max_drop": _Reference("the baseline", "runs", "--baseline", -1, "may fall by"),
    "min_lift": _Reference("the control", "conditions", "--ablate", 1, "must rise by"),
}


class Check(Record):
    judge: str
    rule: str
    """A threshold's key, `has_results` for the rule that something must have been measured, or `control`."""
    limit: float | None = None
    value: float | None = None
    status: Status
    reason: str
    condition: str | None = None


class Gate(Record):
    verdict: RunVerdict | Literal["control"]
    """Only a condition's can be `control`."""
    checks: list[Check]

    @classmethod
    def of(cls, checks: Iterable[Check]) -> "Gate":
        checks = list(checks)
        statuses = {check.status for check in checks}
        verdict: RunVerdict = "fail" if "breached" in statuses else "incomplete" if "undecided" in statuses else "pass"
        return cls(verdict=verdict, checks=checks)

    @property
    def reasons(self) -> list[str]:
        return [f"{check.judge}: {check.reason}" for check in self.checks if check.status != "held"]


def decide(
    judging: Judging,
    counts: Counts,
    judges: Mapping[str, Aggregate],
    *,
    is_subset: bool = False,
    differences: Mapping[str, Difference] | None = None,
    wins: Aggregate | None = None,
    lifts: Mapping[str, Difference] | None = None,
) -> Gate:
    """`differences` and `wins` are against the baseline, if there is one, and `lifts` against the control."""
    completion = judging.thresholds.get(AGENT_COMPLETED, Threshold())
    unmeasured = (
        0 if _reaches(completion.max_error_rate or 0, counts.unmeasured / counts.planned) else counts.unmeasured
    )
    checks = list(_completion_checks(completion, counts, unmeasured))
    against = {"max_drop": (differences or {}) if judging.baseline else None, "min_lift": lifts}
    for name, figures in {**judges, **({PAIRWISE: wins} if wins else {})}.items():
        threshold = judging.thresholds.get(name, Threshold())
        if is_subset and not figures.applies and not unmeasured:
            checks += _not_evaluated(name, threshold, "its `if` matches none of the --cases")
            continue
        checks += _judge_checks(name, threshold, figures, unmeasured)
        for rule, limit in _limits(threshold).items():
            if (found := against.get(rule)) is not None:
                checks.append(_change_check(name, rule, threshold, figures, found.get(name), completion, unmeasured))
            elif rule in against:
                checks.append(_check(name, rule, limit, None, ("not_evaluated", f"needs {_REFERENCES[rule].flag}")))
    for name in judging.dropped:
        checks += _not_evaluated(name, judging.thresholds.get(name, Threshold()), "left out by --no-llm-judges")
    if not wins and PAIRWISE not in judging.dropped:
        finding: _Finding = (
            ("undecided", "nothing was compared") if judging.baseline else ("not_evaluated", "needs --baseline")
        )
        limits = _limits(judging.thresholds.get(PAIRWISE, Threshold()))
        checks += [_check(PAIRWISE, rule, limit, None, finding) for rule, limit in limits.items()]
    return Gate.of(checks)


def describe_control(counts: Counts, judges: Mapping[str, Aggregate]) -> Gate:
    """No threshold applies to a control. Its checks only say what makes it a poor thing to compare with."""
    faults = [
        (AGENT_COMPLETED, counts.unmeasured, f"of {counts.planned} trials were not measured"),
        (AGENT_COMPLETED, counts.agent_failed, f"of {counts.planned} trials ended in an agent failure"),
        *((name, each.errored_cases, f"of {counts.measured} verdicts are errors") for name, each in judges.items()),
    ]
    checks = [
        _check(name, CONTROL, None, None, ("not_evaluated", f"in the control, {count} {fault}"))
        for name, count, fault in faults
        if count
    ]
    return Gate(verdict="control", checks=checks)


def _completion_checks(threshold: Threshold, counts: Counts, unmeasured: int) -> Iterator[Check]:
    limit = 1.0 if threshold.min_pass_rate is None else threshold.min_pass_rate
    rate = counts.completed / counts.measured if counts.measured else None
    found = f"{counts.completed} of {counts.measured} {'measured ' if counts.unmeasured else ''}trials completed"
    status = _at_least(limit, counts.completed, counts.measured, unmeasured, (0, 1))
    needed = f", needs {limit * 100:g}%{_gaps(status, 0, unmeasured)}"
    yield _check(AGENT_COMPLETED, "min_pass_rate", limit, rate, (status, found + needed))
    if counts.unmeasured:
        allowed = threshold.max_error_rate or 0
        reason = f"{counts.unmeasured} of {counts.planned} trials were not measured"
        reason += f" (at most {percent(allowed)} may be)" if allowed else ""
        finding: _Finding = ("undecided" if unmeasured else "held", reason)
        yield _check(AGENT_COMPLETED, "max_error_rate", allowed, counts.unmeasured / counts.planned, finding)
    if not counts.completed and status == "held":
        yield _check(AGENT_COMPLETED, "has_results", None, None, ("undecided", "no trial completed"))


def _judge_checks(name: str, threshold: Threshold, figures: Aggregate, unmeasured: int) -> Iterator[Check]:
    scored, errors = figures.scored_cases, figures.errored_cases
    if (limit := threshold.max_error_rate) is not None:
        rate = errors / (scored + errors) if errors else 0.0
        status = _at_least(1 - limit, scored, scored + errors, unmeasured, (0, 1)) if scored + errors else "held"
        reason = f"{errors} of {scored + errors} verdicts are errors (at most {percent(limit)} may be)"
        yield _check(name, "max_error_rate", limit, rate, (status, reason))
        errors = 0 if _tolerates(threshold, errors, scored) else errors
    if (limit := threshold.min_pass_rate) is not None:
        yield _check(name, "min_pass_rate", limit, figures.pass_rate, _pass_rate(limit, figures, errors, unmeasured))
    if (limit := threshold.min_mean) is not None:
        yield _check(name, "min_mean", limit, figures.mean, _mean(limit, figures, errors, unmeasured))
    if (limit := threshold.min_win_rate) is not None:
        finding = _pass_rate(limit, figures, errors, unmeasured, "won")
        yield _check(name, "min_win_rate", limit, figures.pass_rate, finding)
    has_minimum = any(rule.startswith("min_") and rule not in _REFERENCES for rule in _limits(threshold))
    if not scored and not has_minimum and (figures.errored_cases or _limits(threshold)):
        yield _check(name, "has_results", None, None, ("undecided", _nothing_scored(figures)))


def _change_check(
    name: str,
    rule: str,
    threshold: Threshold,
    figures: Aggregate,
    found: Difference | None,
    completion: Threshold,
    unmeasured: int,
) -> Check:
    reference, limit = _REFERENCES[rule], getattr(threshold, rule)
    least = reference.sign * limit
    if figures.labels and figures.mean is None:
        return _check(name, rule, limit, None, ("breached", "has no mean, because it returns labels"))
    if not found or found.change is None:
        reason = f"no case has its score in both {reference.sides}" if found else f"{reference.name} has no such judge"
        return _check(name, rule, limit, None, ("undecided", f"{rule} cannot be checked: {reason}"))
    old = Scores.total(before for before, _ in found.cases.values())
    old_rate = old.unmeasured / (len(old.values) + old.gaps)
    counted = (
        (
            not _tolerates(threshold, old.errored, len(old.values)),
            not _reaches(completion.max_error_rate or 0, old_rate),
        ),
        (not _tolerates(threshold, figures.errored_cases, figures.scored_cases), bool(unmeasured)),
    )

    def untolerated(scores: Scores, side: int) -> Scores:
        return Scores(scores.values, scores.errored * counted[side][0], scores.unmeasured * counted[side][1])

    cases = {case: (untolerated(before, 0), untolerated(now, 1)) for case, (before, now) in found.cases.items()}
    worst, best = replace(found, cases=cases).extremes() or (-math.inf, math.inf)
    status: Status = "held" if _reaches(worst, least) else "undecided" if _reaches(best, least) else "breached"
    gaps = Scores.total(side for sides in cases.values() for side in sides)
    amount = _beside(found.change, least, digits=3).lstrip("-")
    moved = f"fell by {amount}" if found.change < 0 else f"rose by {amount}" if found.change else "did not change"
    reason = f"{moved} on {len(found.pairs)} shared with {reference.name}, {reference.demand} {limit:.12g}"
    reason += _gaps(status, gaps.errored, gaps.unmeasured) + _unbounded(status, found.bounds)
    return _check(name, rule, limit, reference.sign * found.change + 0.0, (status, reason))


def _tolerates(threshold: Threshold, errors: int, scored: int) -> bool:
    return not errors or _reaches(threshold.max_error_rate or 0, errors / (errors + scored))


def _pass_rate(limit: float, figures: Aggregate, errors: int, unmeasured: int, verb: str = "passed") -> _Finding:
    if not figures.scored_cases:
        return "undecided", _nothing_scored(figures)
    if figures.pass_rate is None or figures.passed_cases is None:
        return "breached", "has no pass rate, because it returns no booleans; use min_mean for numbers"
    status = _at_least(limit, figures.passed_cases, figures.scored_cases, errors + unmeasured, (0, 1))
    rate = _beside(figures.pass_rate * 100, limit * 100, digits=3)
    found = f"{figures.passed_cases} of {figures.scored_cases} {verb} ({rate}%)"
    return status, f"{found}, needs {limit * 100:g}%{_gaps(status, errors, unmeasured)}"


def _mean(limit: float, figures: Aggregate, errors: int, unmeasured: int) -> _Finding:
    if not figures.scored_cases:
        return "undecided", _nothing_scored(figures)
    if figures.mean is None:
        return "breached", "has no mean, because it returns labels"
    total = figures.mean * figures.scored_cases
    status = _at_least(limit, total, figures.scored_cases, errors + unmeasured, figures.score_range)
    found = f"mean {_beside(figures.mean, limit, digits=4)} over {figures.scored_cases} scored"
    reason = f"{found}, needs {limit:.12g}{_gaps(status, errors, unmeasured)}"
    return status, reason + _unbounded(status, figures.score_range)


def _unbounded(status: Status, bounds: tuple[float, float] | None) -> str:
    return " (it has no score_range)" if status == "undecided" and not bounds else ""


def _at_least(limit: float, total: float, count: int, gaps: int, bounds: tuple[float, float] | None) -> Status:
    """Whether the mean reaches the limit with every gap at its worst, or misses it with every gap at its best."""
    if not count + gaps or (gaps and not bounds):
        return "undecided"
    worst, best = ((total + gaps * value) / (count + gaps) for value in bounds or (0, 0))
    return "held" if _reaches(worst, limit) else "undecided" if _reaches(best, limit) else "breached"


def _reaches(value: float, limit: float) -> bool:
    return value >= limit or math.isclose(value, limit, rel_tol=1e-12, abs_tol=1e-15)


def _beside(value: float, limit: float, digits: int) -> str:
    """With as many more digits as it takes to show which side of the limit it is on."""
    rounded = (float(f"{value:.{count}g}") for count in range(digits, 18))
    return f"{next(each for each in rounded if _reaches(each, limit) == _reaches(value, limit)):.15g}"


def _gaps(status: Status, errors: int, unmeasured: int) -> str:
    gaps = " and ".join(f"{count} {kind}" for count, kind in ((errors, "errored"), (unmeasured, "unmeasured")) if count)
    return gaps and (f"; the {gaps} could decide it" if status == "undecided" else f", whatever the {gaps} would give")


def _nothing_scored(figures: Aggregate) -> str:
    counts = {
        "errored": figures.errored_cases,
        "skipped": figures.skipped_cases,
        "unmeasured": figures.unmeasured_cases,
    }
    return f"scored nothing: {', '.join(f'{count} {kind}' for kind, count in counts.items() if count)}"


def _limits(threshold: Threshold) -> dict[str, float]:
    return {rule: limit for rule, limit in threshold if limit is not None}


def _not_evaluated(name: str, threshold: Threshold, reason: str) -> list[Check]:
    return [_check(name, rule, limit, None, ("not_evaluated", reason)) for rule, limit in _limits(threshold).items()]


def _check(judge: str, rule: str, limit: float | None, value: float | None, finding: _Finding) -> Check:
    return Check(judge=judge, rule=rule, limit=limit, value=value, status=finding[0], reason=finding[1])


def percent(share: float) -> str:
    """Never rounded to 0% or 100% unless it is."""
    text = f"{share * 100:.1f}".removesuffix(".0")
    return f"{text}%" if share in (0, 1) or text not in ("0", "100") else "<0.1%" if text == "0" else ">99.9%"
