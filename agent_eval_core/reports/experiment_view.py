"""What a person is told about an experiment. Its numbers are in `experiment`, for whatever draws them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from agent_eval_core.analysis.arms import Arm, mean_of
from agent_eval_core.analysis.contrasts import Contrast
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.analysis.gate import percent
from agent_eval_core.analysis.intervals import Interval
from agent_eval_core.records import Row
from agent_eval_core.reports.headline import SPENDING_WORDS, headline, p_text, score_change
from agent_eval_core.reports.lines import Line, Tone, figure, points, signed, span
from agent_eval_core.text import plural, some

FINDING_TONES: dict[str, Tone] = {
    "better": "good",
    "worse": "bad",
    "undecided": "unsure",
    "no clear difference": "quiet",
}
_CORRECTIONS = {"holm": "p (Holm)", "bh": "p (BH)", "none": "p"}
_ACTIVITY: dict[str, tuple[str, Callable[[float], str]]] = {
    "timeout_rate": ("timed out", percent),
    "agent_failure_rate": ("agent failed", percent),
    "validation_failure_rate": ("validation failed", percent),
    "changed_files": ("files changed", figure),
    "tool_calls": ("tool calls", figure),
}
_CHANGES = {
    "cases_left_out": "cases that not every run has, which are left out",
    "inputs_changed": "cases whose input differs between the runs",
    "annotations_changed": "cases whose annotations differ between the runs",
    "judges_changed": "judges that differ between the runs (score them again to compare alike)",
    "judges_unshared": "judges that not every run has, so the scores are not made alike",
    "reward_changed": "runs whose reward rule differs from the first's, so the scores are not made alike",
    "edits_unknown": "runs in which edits to inputs and judges cannot be checked against the first",
}
_MOST_COLUMNS = 6


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[tuple[Tone | None, Sequence[str]]]
    """The most telling come first, so that the rest can be cut."""

    @classmethod
    def of(cls, title: str, rows: Sequence[tuple[Tone | None, Mapping[str, str]]]) -> "Table":
        """A column that is empty throughout is left out."""
        header = [name for name in (rows[0][1] if rows else ()) if any(cells[name] for _, cells in rows)]
        return cls(title, header, [(tone, [cells[name] for name in header]) for tone, cells in rows])

    @property
    def has_marks(self) -> bool:
        return any(tone for tone, _ in self.rows)


@dataclass(frozen=True)
class ExperimentView:
    experiment: Experiment
    changes: Mapping[str, list[str]] = field(default_factory=dict)
    """Between runs."""
    cut: Mapping[str, Interval] = field(default_factory=dict)
    """The judges whose numbers were cut to fit the score, and to what."""

    @cached_property
    def headline(self) -> Line:
        return headline(self.experiment)

    @cached_property
    def brief(self) -> list[Table]:
        """What the end of a run shows. With a single difference, the headline has said it."""
        experiment = self.experiment
        differences = experiment.contrasts if len(experiment.contrasts) > 1 else []
        tables = (
            Table.of("Conditions", [(None, self._standing(arm)) for arm in experiment.ranking]),
            self._contrasts("Differences in score", differences),
            self._contrasts("Factor effects", experiment.effects),
        )
        return [table for table in tables if table.rows and experiment.cases]

    @cached_property
    def tables(self) -> list[Table]:
        by_judge = self.experiment.judge_contrasts
        changes = [[each.difference.changes for each in family] for family in (self.experiment.contrasts, by_judge)]
        is_repeat = changes[0] == changes[1]  # a lone judge that passes or fails is the score
        more = (self._contrasts("Differences by judge", [] if is_repeat else by_judge), self._activity(), self._cells())
        return [*self.brief, *(table for table in more if table.rows)]

    @cached_property
    def notes(self) -> list[Line]:
        experiment, lines = self.experiment, []
        if experiment.front and len(experiment.arms) > 2:
            kind, names = experiment.front
            lines.append(Line("quiet", f"best score for the {SPENDING_WORDS[kind][0]}", some(names, 8)))
        partial: dict[int, list[str]] = {}
        for kind, (cases, _) in experiment.spending.items():
            if cases < len(experiment.cases):
                partial.setdefault(cases, []).append(SPENDING_WORDS[kind][0])
        for cases, words in partial.items():
            lines.append(
                Line("quiet", ", ".join(words), f"over the {plural(cases, 'case')} that every condition completed")
            )
        flaky = [arm for arm in experiment.ranking if arm.flaky][:_MOST_COLUMNS]
        return [*lines, *(Line("quiet", f"flaky in {arm.name}", some(arm.flaky)) for arm in flaky)]

    @property
    def cautions(self) -> list[str]:
        cautions = [f"{_CHANGES[kind]}: {some(names)}" for kind, names in self.changes.items()]
        for name, (low, high) in self.cut.items():
            cautions.append(f"the score cuts the numbers of {name} to {low:g} to {high:g}; give it a score_range")
        return cautions

    @cached_property
    def _k(self) -> int:
        """The most repetitions that every arm with any result has."""
        return min((max(arm.repeated) for arm in self.experiment.arms.values() if arm.repeated), default=1)

    def _standing(self, arm: Arm) -> dict[str, str]:
        score, rate = arm.score, arm.pass_rate
        cells = {
            "condition": arm.name + (" (control)" if arm.info.is_control else ""),
            "score": "none" if score is None else f"{score:.2f} ({span(arm.score_interval, '{:.2f}'.format)})",
            "passed": "" if rate is None else f"{percent(rate)} ({span(arm.pass_interval, _whole_points)})",
        }
        if (k := self._k) > 1:
            chances = [percent(chance) for chance in arm.repeated.get(k, ())[:2]] or ["", ""]
            cells |= {f"pass@{k}": chances[0], f"pass^{k}": chances[1]}
        for kind, (_, means) in self.experiment.spending.items():
            word, show = SPENDING_WORDS[kind]
            cells[word] = "unknown" if (mean := means.get(arm.name)) is None else show(mean)
        return cells | {"no score": f"{arm.total.gaps} of {len(arm.rows)}" if arm.total.gaps else ""}

    def _contrasts(self, title: str, contrasts: Sequence[Contrast]) -> Table:
        ordered = sorted(contrasts, key=lambda each: each.finding == "no clear difference")
        return Table.of(title, [(FINDING_TONES[each.finding], self._contrast(each)) for each in ordered])

    def _contrast(self, contrast: Contrast) -> dict[str, str]:
        found = contrast.difference
        show = points if found.is_boolean else signed if contrast.judge else score_change
        finding = "the gaps could undo it" if contrast.finding == "undecided" else contrast.finding
        needed = contrast.cases_needed if found.change else None
        return {
            "factor": contrast.factor or "",
            "judge": contrast.judge or "",
            "comparison": f"{contrast.subject} vs {contrast.reference}",
            "change": "" if found.change is None else show(found.change) + (" pts" if found.is_boolean else ""),
            "95% interval": span(found.interval, show),
            _CORRECTIONS[self.experiment.correction]: p_text(contrast.adjusted_p) if found.interval else "",
            "finding": finding if found.pairs else "no case scored in both",
            "cases needed": f"{needed:,}" if needed else "",
        }

    def _activity(self) -> Table:
        arms = self.experiment.ranking
        has_work = any(row.diff or row.validation for arm in arms for row in arm.rows)
        return Table.of("What the agents did", [(None, _work_of(arm)) for arm in arms] if has_work else [])

    def _cells(self) -> Table:
        """The cases on which the arms differ most come first."""
        arms = self.experiment.ranking[:_MOST_COLUMNS]

        def spread(case: str) -> float:
            means = [mean_of(arm.scores[case].values) or 0 for arm in arms if case in arm.scores]
            return max(means, default=0) - min(means, default=0)

        cases = sorted(self.experiment.cases, key=spread, reverse=True) if len(arms) > 1 else []
        rows = [(None, [case, *(_cell(arm, case) for arm in arms)]) for case in cases]
        title = "Cases" if len(arms) == len(self.experiment.arms) else f"Cases, in the {len(arms)} leading conditions"
        return Table(title, ["case", *(arm.name for arm in arms)], rows)


def repetition_lines(arm: Arm) -> Iterator[Line]:
    """For a run that has one condition."""
    if (k := max(arm.repeated, default=1)) > 1:
        at_least_one, every, cases = arm.repeated[k]
        over = "" if cases == len(arm.cases) else f", over the {plural(cases, 'case')} with {k} results"
        figures = f"pass@1 {percent(arm.repeated[1][0])}, pass@{k} {percent(at_least_one)}, pass^{k} {percent(every)}"
        yield Line("quiet", "repetitions", figures + over)
    if arm.flaky:
        yield Line("unsure", "flaky", some(arm.flaky, 10))


def _work_of(arm: Arm) -> dict[str, str]:
    cells = {"condition": arm.name}
    for kind, (heading, show) in _ACTIVITY.items():
        cells[heading] = "" if (value := arm.activity[kind]) is None else show(value)
    return cells | {"most changed": ", ".join(f"{path} ({count})" for path, count in arm.top_paths.items())}


def _cell(arm: Arm, case: str) -> str:
    if case not in arm.cases:
        return ""
    scores, passes = arm.scores[case], arm.passes[case].values
    parts = [f"{sum(passes)}/{len(passes)} passed"] if passes else []
    parts += [f"score {mean_of(scores.values):.2f}"] if sum(scores.values) != sum(passes) else []
    parts += [f"{scores.gaps} with no score"] if scores.gaps else []
    return ", ".join([*parts, *_failures(arm.cases[case])])


def _failures(rows: Sequence[Row]) -> list[str]:
    return sorted({row.status.replace("_", " ") for row in rows if row.is_measured} - {"completed"})


def _whole_points(share: float) -> str:
    return f"{share * 100:.0f}"
