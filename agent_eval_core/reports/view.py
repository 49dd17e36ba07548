"""What a person is told about a run. The terminal and both reports show this one view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from agent_eval_core.analysis.aggregates import Aggregate
from agent_eval_core.analysis.gate import Check, percent
from agent_eval_core.analysis.results import ConditionResults, Results
from agent_eval_core.config.judges import AGENT_COMPLETED, Threshold
from agent_eval_core.records import Outcome, Row, Verdict
from agent_eval_core.store.manifest import Judging

Tone = Literal["good", "bad", "unsure", "quiet"]
MARKS: dict[Tone, str] = {"good": "✓", "bad": "✗", "unsure": "?", "quiet": "·"}
_STATUS_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "held"), "good"),
    **dict.fromkeys(("fail", "breached"), "bad"),
    **dict.fromkeys(("incomplete", "undecided"), "unsure"),
    "not_evaluated": "quiet",
}
_WORST_FIRST: tuple[Tone, ...] = ("bad", "unsure", "good", "quiet")


class Line(NamedTuple):
    tone: Tone
    subject: str
    text: str = ""
    detail: str = ""

    @property
    def mark(self) -> str:
        return MARKS[self.tone]


class JudgeLine(NamedTuple):
    tone: Tone
    name: str
    result: str
    interval: str
    counts: str
    threshold: str

    @property
    def mark(self) -> str:
        return MARKS[self.tone]


class TrialView(NamedTuple):
    row: Row
    ending: Line
    verdicts: list[Line]

    @property
    def faults(self) -> list[Line]:
        return [line for line in (self.ending, *self.verdicts) if line.tone in ("bad", "unsure")]

    @property
    def tone(self) -> Tone:
        return _worst([self.ending.tone, *(line.tone for line in self.verdicts)])


@dataclass(frozen=True)
class RunView:
    results: Results

    @property
    def title(self) -> str:
        manifest = self.results.manifest
        return manifest.title or manifest.eval_name

    @property
    def verdict(self) -> Line:
        verdict, counts = self.results.gate.verdict, self.results.counts
        others = ((counts.agent_failed, "failed"), (counts.unmeasured, "unmeasured"))
        text = f"{counts.completed} of {plural(counts.planned, 'trial')} completed"
        return Line(
            _STATUS_TONES[verdict], verdict.upper(), ", ".join([text, *(f"{n} {word}" for n, word in others if n)])
        )

    @property
    def reasons(self) -> list[Line]:
        """Why it is not a plain pass."""
        checks = [check for check in self.results.gate.checks if check.status != "held"]
        lines = sorted(map(_check_line, checks), key=lambda line: _WORST_FIRST.index(line.tone))
        return [*lines, *self._not_gated()]

    def _not_gated(self) -> Iterator[Line]:
        """What a reader might take the verdict to cover."""
        checked = {check.judge for check in self.results.gate.checks}
        limited = {check.judge for check in self.results.gate.checks if check.limit is not None}
        if self.results.judges and limited == {AGENT_COMPLETED}:
            yield Line("quiet", "thresholds", "there are none, so no score can fail the run")
        else:
            faulted = {fault.subject for trial in self.failing for fault in trial.faults}
            for name in self.results.judges:
                if name in faulted and name not in checked:
                    yield Line("quiet", name, "has no threshold, so it cannot fail the run")
        for name in self.results.manifest.judging.dropped:
            if name not in checked:
                yield Line("quiet", name, "left out by --no-llm-judges")

    @property
    def judges(self) -> dict[str | None, list[JudgeLine]]:
        """By condition."""
        return {each.info.name: list(_judge_lines(each)) for each in self.results.conditions}

    @cached_property
    def trials(self) -> list[TrialView]:
        """Those that need a look come first."""
        views = [trial_view(row, self.results.manifest.judging) for row in self.results.rows]
        return sorted(views, key=lambda view: _WORST_FIRST.index(view.tone))

    @cached_property
    def failing(self) -> list[TrialView]:
        return [trial for trial in self.trials if trial.tone in ("bad", "unsure")]

    @property
    def facts(self) -> list[str]:
        results, usage = self.results, self.results.usage
        agents = dict.fromkeys(each.agent for each in results.manifest.conditions)
        models = dict.fromkeys(each.model for each in results.manifest.conditions if each.model)
        facts = [f"{', '.join(agents)} {results.metadata.agent_version}".strip(), *models]
        facts.append(duration(results.metadata.wall_clock_s))
        if usage.token_usage:
            facts.append(f"{sum(usage.token_usage.values()):,} tokens")
        if usage.cost_usd is not None:
            unknown = sum(row.cost_usd is None for row in results.rows if row.is_measured)
            facts.append(dollars(usage.cost_usd) + (f" (unknown for {plural(unknown, 'trial')})" if unknown else ""))
        return facts

    @property
    def notices(self) -> list[str]:
        leaky = [row for row in self.results.rows if row.redacted]
        names = ", ".join(sorted({name for row in leaky for name in row.redacted}))
        return [f"The value of {names} turned up in {plural(len(leaky), 'trial')}, and was replaced."] if leaky else []


def trial_view(row: Row, judging: Judging) -> TrialView:
    tones: dict[Outcome, Tone] = {Outcome.COMPLETED: "good", Outcome.AGENT_FAILED: "bad", Outcome.UNMEASURED: "unsure"}
    ending = Line(tones[row.outcome], row.outcome.replace("_", " "), detail=row.error or "")
    verdicts = [_verdict_line(name, verdict, judging.thresholds.get(name)) for name, verdict in row.verdicts.items()]
    return TrialView(row, ending, verdicts)


def _verdict_line(name: str, verdict: Verdict, threshold: Threshold | None) -> Line:
    value, rationale = verdict.value, verdict.rationale or ""
    if verdict.status == "errored":
        return Line("unsure", name, "error", verdict.error or "")
    if value is None:
        return Line("quiet", name, "skipped", rationale)
    if isinstance(value, bool):
        return Line("good" if value else "bad", name, "pass" if value else "fail", rationale)
    if isinstance(value, str):
        return Line("quiet", name, value, rationale)
    least = threshold.min_mean if threshold else None
    return Line("quiet" if least is None else "good" if value >= least else "bad", name, f"{value:.4g}", rationale)


def _check_line(check: Check) -> Line:
    subject = f"{check.judge} ({check.condition})" if check.condition else check.judge
    prefix = f"{check.rule} not evaluated: " if check.status == "not_evaluated" else ""
    return Line(_STATUS_TONES[check.status], subject, prefix + check.reason)


def _judge_lines(condition: ConditionResults) -> Iterator[JudgeLine]:
    for name, figures in condition.judges.items():
        checks = [check for check in condition.gate.checks if check.judge == name]
        show = percent if figures.is_boolean else "{:.3g}".format
        yield JudgeLine(
            tone=_worst([_STATUS_TONES[check.status] for check in checks]),
            name=name,
            result=_result(figures),
            interval=" to ".join(map(show, figures.interval or ())),
            counts=_counts(figures),
            threshold=", ".join(filter(None, map(_limit, checks))),
        )


def _result(figures: Aggregate) -> str:
    if figures.labels:
        return ", ".join(f"{count} {label}" for label, count in list(figures.labels.items())[:5])
    if figures.is_boolean and figures.pass_rate is not None:
        return f"{figures.passed_cases}/{figures.scored_cases} = {percent(figures.pass_rate)}"
    return "no score" if figures.mean is None else f"mean {figures.mean:.4g}"


def _counts(figures: Aggregate) -> str:
    others = {
        "skipped": figures.skipped_cases,
        "errored": figures.errored_cases,
        "unmeasured": figures.unmeasured_cases,
    }
    scored = f"{figures.scored_cases} of {figures.planned_cases}"
    return ", ".join([scored, *(f"{count} {kind}" for kind, count in others.items() if count)])


def _limit(check: Check) -> str:
    if check.limit is None:
        return ""
    spellings = {
        "min_mean": f"≥ {check.limit:g}",
        "max_drop": f"drop ≤ {check.limit:g}",
        "max_error_rate": f"errors ≤ {percent(check.limit)}",
    }
    return spellings.get(check.rule, f"≥ {percent(check.limit)}")


def _worst(tones: Sequence[Tone]) -> Tone:
    return min(tones, key=_WORST_FIRST.index, default="quiet")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
