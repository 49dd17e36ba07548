"""What a person is told about a run. The terminal and both reports show this one view."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from agent_eval_core.analysis.aggregates import Aggregate, total_usage
from agent_eval_core.analysis.gate import CONTROL, Check, percent
from agent_eval_core.analysis.results import ConditionResults, Results
from agent_eval_core.config.judges import AGENT_COMPLETED, PAIRWISE
from agent_eval_core.records import JudgeUsage
from agent_eval_core.reports.comparison_view import ComparisonView
from agent_eval_core.reports.experiment_view import ExperimentView, repetition_lines
from agent_eval_core.reports.lines import MARKS, WORST_FIRST, Line, Tone, dollars, duration, figure, worst
from agent_eval_core.reports.trial_view import TrialView, trial_view
from agent_eval_core.store.location import HARNESS
from agent_eval_core.text import one_line, plural, some

STATUS_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "held"), "good"),
    **dict.fromkeys(("fail", "breached"), "bad"),
    **dict.fromkeys(("incomplete", "undecided"), "unsure"),
    "not_evaluated": "quiet",
}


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
            STATUS_TONES[verdict], verdict.upper(), ", ".join([text, *(f"{n} {word}" for n, word in others if n)])
        )

    @cached_property
    def reasons(self) -> list[Line]:
        """Why it is not a plain pass."""
        checks = [check for check in self.results.gate.checks if check.status != "held"]
        lines = sorted(map(_check_line, checks), key=lambda line: WORST_FIRST.index(line.tone))
        return [*lines, *self._not_gated()]

    def _not_gated(self) -> Iterator[Line]:
        """What a reader might take the verdict to cover."""
        checked = {check.judge for check in self.results.gate.checks}
        limited = {check.judge for check in self.results.gate.checks if check.limit is not None}
        if self.results.judges and limited == {AGENT_COMPLETED} and self.results.manifest.stored_by != HARNESS:
            yield Line("quiet", "thresholds", "there are none, so no score can fail the run")
        else:
            faulted = {fault.subject for trial in self.failing for fault in trial.faults}
            for name in self.results.judges:
                if name in faulted and name not in checked and self.results.manifest.stored_by != HARNESS:
                    yield Line("quiet", name, "has no threshold, so it cannot fail the run")
        for name in self.results.manifest.judging.dropped:
            if name not in checked:
                yield Line("quiet", name, "left out by --no-llm-judges")

    @cached_property
    def judges(self) -> dict[str | None, list[JudgeLine]]:
        """By condition."""
        return {each.info.name: list(_judge_lines(each)) for each in self.results.conditions}

    @cached_property
    def experiment(self) -> ExperimentView | None:
        results = self.results
        if len(results.conditions) == 1:
            return None
        return ExperimentView(results.experiment, cut=results.rewarder.cut(results.rows))

    @cached_property
    def repetitions(self) -> list[Line]:
        """With several conditions, the experiment has them."""
        if self.experiment or self.results.manifest.trials == 1:
            return []
        return list(repetition_lines(self.results.experiment.leader))

    @property
    def doubts(self) -> list[Line]:
        """For a run on a repository: the trials that failed, and those whose results say less than they might."""
        rows = self.results.rows
        if not any(row.diff or row.validation for row in rows):
            return []
        measured = [row for row in rows if row.is_measured]
        kinds = {
            "Failed": [f"{row.case_id} ({row.status})" for row in rows if row.status != "completed"],
            "Low confidence (no validation)": [row.case_id for row in measured if row.confidence == "low"],
            "Telemetry gaps": [
                row.case_id
                for row in measured
                if row.telemetry and (row.telemetry.status != "collected" or row.telemetry.evidence_gaps)
            ],
        }
        return [Line("quiet", f"{kind}: {len(names)}", some(names)) for kind, names in kinds.items() if names]

    @cached_property
    def comparisons(self) -> list[ComparisonView]:
        results, baseline = self.results, self.results.manifest.judging.baseline
        return [ComparisonView(baseline, each, results.path) for each in results.conditions] if baseline else []

    @cached_property
    def rewards(self) -> dict[str | None, str]:
        """By condition. Empty where there is nothing to say."""
        return {each.info.name: self._reward(each) for each in self.results.conditions}

    def _reward(self, condition: ConditionResults) -> str:
        if missing := self.results.rewarder.missing:
            return f"not known without {', '.join(missing)}"
        values = [value for row in condition.rows if (value := self.results.rewards[row.case_id].value) is not None]
        count = plural(len(condition.rows), "trial")
        over = count if len(values) == len(condition.rows) else f"{len(values)} of {count}"
        return f"mean {figure(sum(values) / len(values))} over {over}" if values else ""

    @cached_property
    def trials(self) -> list[TrialView]:
        """Those that need a look come first."""
        views = [trial_view(row, self.results.manifest.judging) for row in self.results.rows]
        return sorted(views, key=lambda view: WORST_FIRST.index(view.tone))

    @cached_property
    def failing(self) -> list[TrialView]:
        """A control is meant to fail."""
        judged = {row.case_id for row in self.results.judged_rows}
        return [trial for trial in self.trials if trial.tone in ("bad", "unsure") and trial.row.case_id in judged]

    @property
    def facts(self) -> list[str]:
        results = self.results
        fresh = [row for row in results.rows if not row.reused_from]
        usage = total_usage(fresh)
        agents = dict.fromkeys(each.agent for each in results.manifest.conditions)
        models = dict.fromkeys(each.model for each in results.manifest.conditions if each.model)
        facts = [f"{', '.join(agents)} {results.metadata.agent_version}".strip(), *models]
        if results.metadata.wall_clock_s:
            facts.append(duration(results.metadata.wall_clock_s))
        for run, count in Counter(row.reused_from for row in results.rows if row.reused_from).items():
            facts.append(f"{plural(count, 'trial')} reused from {run}")
        if usage.token_usage:
            facts.append(f"{sum(usage.token_usage.values()):,} tokens")
        if usage.cost_usd is not None:
            unknown = sum(row.cost_usd is None for row in fresh if row.is_measured)
            cost = dollars(usage.cost_usd) + (f" (unknown for {plural(unknown, 'trial')})" if unknown else "")
            facts.append(f"agent {cost}" if results.judge_usage else cost)
        if results.judge_usage:
            facts.append(_spending(results.judge_usage))
        return facts

    @property
    def notices(self) -> list[str]:
        leaky = [row for row in self.results.rows if row.redacted]
        names = ", ".join(sorted({name for row in leaky for name in row.redacted}))
        notices = (
            [f"The value of {names} turned up in {plural(len(leaky), 'trial')}, and was replaced."] if leaky else []
        )
        for note, count in Counter(note for row in self.results.rows for note in set(row.notes)).most_common(5):
            notices.append(f"{one_line(note, 300)} ({plural(count, 'trial')}).")
        rewards = self.results.rewards.values() if self.results.manifest.judging.reward else ()
        for fault, count in Counter(reward.fault for reward in rewards if reward.fault).items():
            notices.append(f"reward.formula failed in {plural(count, 'trial')}, which gives 0: {fault}.")
        if (reading := self.results.metadata.reading) and reading.error:
            notices.append(f"analysis.md has no reading from {reading.model}; it says why.")
        return notices


def _spending(usage: JudgeUsage) -> str:
    """A cost that leaves calls out must say so."""
    unknown = "cost unknown" if usage.calls else dollars(0)
    calls = [plural(usage.calls, "call")]
    calls += [f"{usage.unpriced_calls:,} with no known price"] if usage.unpriced_calls and usage.cost_usd else []
    calls += [f"{usage.cached_calls:,} more from the cache"] if usage.cached_calls else []
    return f"judges {unknown if usage.cost_usd is None else dollars(usage.cost_usd)} ({', '.join(calls)})"


def _check_line(check: Check) -> Line:
    subject = f"{check.judge} ({check.condition})" if check.condition else check.judge
    if check.rule == CONTROL:
        return Line("unsure", subject, check.reason)
    prefix = f"{check.rule} not evaluated: " if check.status == "not_evaluated" else ""
    return Line(STATUS_TONES[check.status], subject, prefix + check.reason)


def with_wins(condition: ConditionResults) -> dict[str, Aggregate]:
    """The judges' figures, and the pairwise judge's if there is one."""
    return {**condition.judges, **({PAIRWISE: condition.pairwise.wins} if condition.pairwise else {})}


def _judge_lines(condition: ConditionResults) -> Iterator[JudgeLine]:
    steps = {judge.name: f" (step {judge.step})" for judge in condition.manifest.judging.judges if judge.step}
    for name, figures in with_wins(condition).items():
        checks = [check for check in condition.gate.checks if check.judge == name]
        show = percent if figures.is_boolean else figure
        yield JudgeLine(
            tone=worst([STATUS_TONES[check.status] for check in checks]),
            name=name + steps.get(name, ""),
            result=_result(figures) + (" won" if name not in condition.judges and figures.scored_cases else ""),
            interval=" to ".join(map(show, figures.interval or ())),
            counts=_counts(figures),
            threshold=", ".join(filter(None, map(_limit, checks))),
        )


def _result(figures: Aggregate) -> str:
    if figures.labels:
        return ", ".join(f"{count} {label}" for label, count in list(figures.labels.items())[:5])
    if figures.is_boolean and figures.pass_rate is not None:
        shares = {"precision": figures.precision, "recall": figures.recall}
        more = "".join(f", {name} {percent(share)}" for name, share in shares.items() if share is not None)
        return f"{figures.passed_cases}/{figures.scored_cases} = {percent(figures.pass_rate)}{more}"
    return "no score" if figures.mean is None else f"mean {figures.mean:.4g}"


def _counts(figures: Aggregate) -> str:
    others = {
        "skipped": figures.skipped_cases,
        "errored": figures.errored_cases,
        "unmeasured": figures.unmeasured_cases,
        "unstable": figures.stability and figures.stability.total_cases - figures.stability.stable_cases,
    }
    scored = f"{figures.scored_cases} of {figures.planned_cases}"
    return ", ".join([scored, *(f"{count} {kind}" for kind, count in others.items() if count)])


def _limit(check: Check) -> str:
    if check.limit is None:
        return ""
    spellings = {
        "min_mean": f"≥ {check.limit:g}",
        "max_drop": f"drop ≤ {check.limit:g}",
        "min_lift": f"lift ≥ {check.limit:g}",
        "max_error_rate": f"errors ≤ {percent(check.limit)}",
    }
    return spellings.get(check.rule, f"≥ {percent(check.limit)}")
