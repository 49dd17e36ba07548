"""Where the marks of each plot go. Positions are percentages, so that a plot fits any width with its text unscaled."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agent_eval_core.analysis.aggregates import Aggregate
from agent_eval_core.analysis.differences import Difference
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.analysis.gate import percent
from agent_eval_core.analysis.intervals import Interval
from agent_eval_core.analysis.results import ConditionResults
from agent_eval_core.reports.experiment_view import FINDING_TONES
from agent_eval_core.reports.headline import SPENDING_WORDS, score_change
from agent_eval_core.reports.html.neighbours import PastRun
from agent_eval_core.reports.lines import Line, Tone, figure, span
from agent_eval_core.reports.view import STATUS_TONES, with_wins

_MOST_ROWS = 12


class Scale(NamedTuple):
    low: float
    high: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(share, 0), 1), 1)

    def place(self, value: float, interval: Interval | None) -> tuple[float, float, float]:
        low, high = interval or (value, value)
        return self(value), self(low), self(high)

    def ticks(self, show: Callable[[float], str]) -> list[tuple[float, str]]:
        return [(self(value), show(value)) for value in (self.low, (self.low + self.high) / 2, self.high)]


class Bar(NamedTuple):
    """A value in its interval, beside the threshold or zero."""

    at: float
    low: float
    high: float
    rule: float | None


class Point(NamedTuple):
    x: float
    at: float
    low: float
    high: float
    tone: Tone
    label: str
    text: str


class Chart(NamedTuple):
    title: str
    points: list[Point]
    joined: list[Point]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def judge_bars(condition: ConditionResults) -> list[Bar | None]:
    """One for each of the condition's judge lines."""
    limits = {
        c.judge: c.limit for c in condition.gate.checks if c.rule in ("min_pass_rate", "min_mean", "min_win_rate")
    }
    bars: list[Bar | None] = []
    for name, figures in with_wins(condition).items():
        value, limit = _value(figures), limits.get(name)
        if value is None:
            bars.append(None)
        else:
            scale = _scale([figures], limit)
            bars.append(Bar(*scale.place(value, figures.interval), None if limit is None else scale(limit)))
    return bars


def change_bar(difference: Difference, reach: float | None = None) -> Bar | None:
    if difference.change is None:
        return None
    reach = reach or _reach([difference])
    return Bar(*Scale(-reach, reach).place(difference.change, difference.interval), 50)


def differences(experiment: Experiment) -> list[tuple[Line, Bar | None]]:
    """On one scale, the clear ones first. A lone difference is followed by those of the judges that pass or fail."""
    rates = [each for each in experiment.judge_contrasts if each.difference.is_boolean]
    contrasts = [*experiment.contrasts, *(rates if len(experiment.contrasts) == 1 and len(rates) > 1 else ())]
    scored = [each for each in contrasts if each.difference.change is not None]
    shown = sorted(scored, key=lambda each: (bool(each.judge), not each.is_clear))[:_MOST_ROWS]
    reach, rows = _reach([each.difference for each in shown]), []
    for each in shown:
        found = each.difference
        size = score_change(found.change or 0) + (f" ({span(found.interval, score_change)})" if found.interval else "")
        name = f"in {each.judge}" if each.judge else f"{each.subject} vs {each.reference}"
        line = Line(FINDING_TONES[each.finding], name, size, each.finding)
        rows.append((line, change_bar(found, reach)))
    return rows


def quality_against_cost(experiment: Experiment) -> Chart | None:
    """The line joins the conditions that no other beats in both."""
    if not experiment.front:
        return None
    kind, best = experiment.front
    (word, show), costs = SPENDING_WORDS[kind], experiment.spending[kind][1]
    known = [(arm, arm.score, cost) for arm in experiment.ranking if (cost := costs.get(arm.name)) is not None]
    scored = [(arm, score, cost) for arm, score, cost in known if score is not None]
    if len(scored) < 2:
        return None
    scores = [score for _, score, _ in scored]
    across, up = Scale(0, 1.15 * max(cost for *_, cost in scored) or 1), Scale(min(0, *scores), max(1, *scores))
    points = [
        Point(
            across(cost),
            *up.place(score, arm.score_interval),
            "good" if arm.name in best else "quiet",
            arm.name,
            f"score {score:.2f}, {word} {show(cost)}",
        )
        for arm, score, cost in scored
    ]
    front = sorted(point for point in points if point.tone == "good")
    return Chart(f"Score against {word} a trial", points, front, across.ticks(show), up.ticks(figure))


def trends(runs: Sequence[PastRun]) -> Iterator[Chart]:
    """For each of the last run's judges that an earlier run has too."""
    across = Scale(0, len(runs) - 1)
    for name, latest in runs[-1].judges.items():
        having = [(number, run, run.judges[name]) for number, run in enumerate(runs) if name in run.judges]
        scored = [(number, run, each, value) for number, run, each in having if (value := _value(each)) is not None]
        if len(scored) < 2:
            continue
        up, show = _scale([each for _, _, each, _ in scored]), figure if latest.pass_rate is None else percent
        points = [
            Point(
                across(number),
                *up.place(value, each.interval),
                STATUS_TONES.get(run.verdict, "quiet"),
                run.run_id,
                f"{show(value)} over {each.scored_cases} of {each.planned_cases}; the run's verdict: {run.verdict}",
            )
            for number, run, each, value in scored
        ]
        yield Chart(name, points, points, [(0, runs[0].run_id), (100, "this run")], up.ticks(show))


def _value(figures: Aggregate) -> float | None:
    return figures.mean if figures.pass_rate is None else figures.pass_rate


def _scale(figures: Sequence[Aggregate], limit: float | None = None) -> Scale:
    ends = [limit] if limit is not None else []
    for each in figures:
        ends += each.score_range or (0, _value(each) or 0, *(each.interval or ()))
    return Scale(min(ends), max(ends))


def _reach(found: Sequence[Difference]) -> float:
    ends = (abs(end) for each in found for end in (each.change or 0, *(each.interval or ())))
    return 1.1 * max(ends, default=0) or 1
