"""Counts, rates, means and totals over a set of trials. Unknown is None, never 0."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agent_eval_core.analysis.intervals import Interval, mean_interval, rate_interval
from agent_eval_core.records import Outcome, Record, Row, Usage, Verdict
from agent_eval_core.store.manifest import JudgeInfo

SKILL_TRIGGERED = "process/skill_triggered"


class Counts(Record):
    planned: int
    completed: int
    agent_failed: int
    unmeasured: int

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Counts":
        outcomes = Counter(row.outcome for row in rows)
        return cls(planned=len(rows), **{outcome.value: outcomes[outcome] for outcome in Outcome})

    @property
    def measured(self) -> int:
        return self.planned - self.unmeasured


class Stability(Record):
    """Over the scored trials on which a model was asked more than once."""

    samples: int
    stable_cases: int
    total_cases: int

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> "Stability | None":
        sampled = [verdict for verdict in verdicts if verdict.samples and verdict.status == "scored"]
        if not sampled:
            return None
        most = max(len(verdict.samples or ()) for verdict in sampled)
        return cls(samples=most, stable_cases=sum(map(is_stable, sampled)), total_cases=len(sampled))


def is_stable(verdict: Verdict) -> bool:
    """No sample failed, and all agree."""
    return all(sample.status == "scored" and sample.value == verdict.value for sample in verdict.samples or ())


class Aggregate(Record):
    """One judge over a set of trials."""

    mean: float | None = None
    pass_rate: float | None = None
    interval: Interval | None = None
    """Around the pass rate if all values are booleans, else around the mean."""
    planned_cases: int
    scored_cases: int
    skipped_cases: int
    errored_cases: int
    unmeasured_cases: int
    passed_cases: int | None = None
    labels: dict[str, int] | None = None
    score_range: Interval | None = None
    """0 to 1 for booleans. None if the bounds are not known."""
    stability: Stability | None = None
    precision: float | None = None
    recall: float | None = None
    """Both are of the `skill_triggered` builtin only."""
    is_boolean: bool = False
    applies: bool = True
    """False when the judge's `if` ruled out every measured trial."""


def aggregate(judge: JudgeInfo, rows: Sequence[Row]) -> Aggregate:
    verdicts = [(row.task_id, row.verdicts[judge.name]) for row in rows if row.is_measured]
    statuses = Counter(verdict.status for _, verdict in verdicts)
    by_case: dict[str, list[float]] = defaultdict(list)
    labels: Counter[str] = Counter()
    for case, verdict in verdicts:
        if isinstance(verdict.value, str):
            labels[verdict.value] += 1
        elif verdict.value is not None:
            by_case[case].append(verdict.value)
    return Aggregate(
        planned_cases=len(rows),
        scored_cases=statuses["scored"],
        skipped_cases=statuses["skipped"],
        errored_cases=statuses["errored"],
        unmeasured_cases=len(rows) - len(verdicts),
        labels=dict(labels.most_common()) or None,
        stability=Stability.of(verdict for _, verdict in verdicts),
        applies=not verdicts or any(verdict.applies for _, verdict in verdicts),
        **_figures(list(by_case.values()), judge.score_range),
        **(_triggering([verdict for _, verdict in verdicts]) if judge.builtin == SKILL_TRIGGERED else {}),
    )


def _triggering(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    said = [verdict.rationale or "" for verdict in verdicts if verdict.status == "scored"]
    hits, false_alarms, misses = (
        sum(text.startswith(kind) for text in said) for kind in ("true positive", "false positive", "false negative")
    )
    wholes = {"precision": hits + false_alarms, "recall": hits + misses}
    return {name: hits / whole if whole else None for name, whole in wholes.items()}


def _figures(clusters: list[list[float]], bounds: Interval | None) -> dict[str, Any]:
    values = [value for cluster in clusters for value in cluster]
    if not values:
        return {"score_range": bounds}
    booleans = [value for value in values if isinstance(value, bool)]
    is_boolean = len(booleans) == len(values)
    return {
        "mean": sum(values) / len(values),
        "pass_rate": sum(booleans) / len(values) if booleans else None,
        "passed_cases": sum(booleans) if booleans else None,
        "interval": rate_interval(clusters) if is_boolean else mean_interval(clusters, bounds),
        "score_range": bounds or ((0, 1) if is_boolean else None),
        "is_boolean": is_boolean,
    }


def total_usage(parts: Sequence[Usage]) -> Usage:
    """Each figure is the sum over the parts that report it."""
    by_model: dict[str, list[Mapping[str, float]]] = defaultdict(list)
    for part in parts:
        for model, figures in (part.per_model_usage or {}).items():
            by_model[model].append(figures)
    return Usage(
        token_usage=_sum_by_key(part.token_usage for part in parts),
        cost_usd=known_sum(part.cost_usd for part in parts),
        num_turns=known_sum(part.num_turns for part in parts),
        per_model_usage={model: _sum_by_key(figures) for model, figures in by_model.items()} or None,
        per_model_turns=_sum_by_key(part.per_model_turns for part in parts),
    )


def known_sum(values: Iterable[float | None]) -> Any:
    known = [value for value in values if value is not None]
    return round(sum(known), 8) if known else None


def _sum_by_key(mappings: Iterable[Mapping[str, float] | None]) -> Any:
    totals: dict[str, float] = {}
    for mapping in filter(None, mappings):
        for key, value in mapping.items():
            totals[key] = totals.get(key, 0) + value
    return {key: round(value, 8) for key, value in totals.items()} or None
