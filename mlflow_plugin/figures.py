"""A run's params, metrics, tags and table, under the names that existing dashboards use."""

from typing import Any

from agent_eval_core.analysis.aggregates import known_sum
from agent_eval_core.analysis.gate import CONTROL, Gate
from agent_eval_core.analysis.results import ConditionResults, Figures, Results
from agent_eval_core.records import JudgeUsage
from mlflow_plugin import text

_LONGEST_NAME = 200
"""Leaves room in a key for what follows the name."""
_REGRESSIONS = {"pass": "no", "fail": "yes", "incomplete": "unknown"}


def params(results: Results, figures: Figures) -> dict[str, str]:
    manifest, metadata = results.manifest, results.metadata
    infos = [figures.info] if isinstance(figures, ConditionResults) else manifest.conditions
    values: dict[str, object] = {
        **manifest.model_dump(include={"run_id", "eval_name", "config_hash", "dataset_hash", "trials"}),
        **metadata.model_dump(include={"agent_version", "agent_eval_version", "git_commit"}),
    }
    for name in ("agent", "skill", "model", "subagent_model", "effort"):
        values[name] = ", ".join(dict.fromkeys(filter(None, (getattr(info, name) for info in infos))))
    values["runner"] = values["agent"]
    if len(infos) == 1:
        values = {**infos[0].levels, "condition": infos[0].name, **values}
    return {text.key(name): text.clean(str(value), 6000) for name, value in values.items() if value}


def metrics(results: Results, figures: Figures, gate: Gate) -> dict[str, float]:
    usage = figures.usage
    of_rows = sum((row.judge_usage for row in figures.rows if row.judge_usage), JudgeUsage())
    spent = (results.judge_usage or of_rows) if len(figures.rows) == len(results.rows) else of_rows
    values: dict[str, float | None] = {
        "gate_passed": None if gate.verdict == CONTROL else gate.verdict == "pass",
        **{f"trials/{kind}": count for kind, count in figures.counts},
        "duration_s": known_sum(row.duration_s for row in figures.rows),
        "wall_clock_s": results.metadata.wall_clock_s,
        "cost_usd": usage.cost_usd,
        "num_turns": usage.num_turns,
        "judge_cost_usd": spent.cost_usd,
        **{f"tokens/{text.key(kind, 30)}": count for kind, count in (usage.token_usage or {}).items()},
        **{f"judge_tokens/{kind}": count for kind, count in (spent.token_usage or {}).items()},
    }
    for model, kinds in (usage.per_model_usage or {}).items():
        for kind, amount in kinds.items():
            ending = kind if kind == "cost_usd" else f"tokens/{text.key(kind, 30)}"
            values[f"model/{text.key(model, _LONGEST_NAME)}/{ending}"] = amount
    for judge, aggregate in figures.judges.items():
        counts = {f"{kind}_cases" for kind in ("planned", "scored", "skipped", "errored", "unmeasured")}
        fields = aggregate.model_dump(include={"mean", "pass_rate", "precision", "recall", *counts})
        fields |= dict(zip(("interval_low", "interval_high"), aggregate.interval or (), strict=False))
        values |= {f"{text.key(judge, _LONGEST_NAME)}/{field}": value for field, value in fields.items()}
    values |= _standing(results, figures)
    return {name: float(value) for name, value in values.items() if value is not None}


def _standing(results: Results, figures: Figures) -> dict[str, float | None]:
    """A run has one only if it has a single condition, controls aside. MLflow's keys cannot hold @ or ^."""
    parts = [figures] if isinstance(figures, ConditionResults) else results.conditions
    infos = [each.info for each in parts if len(parts) == 1 or not each.info.is_control]
    if len(infos) != 1:
        return {}
    arm = results.experiment.arms[infos[0].name or results.manifest.run_id]
    values = {"score": arm.score, "pass_rate": arm.pass_rate}
    values |= dict(zip(("score_interval_low", "score_interval_high"), arm.score_interval or (), strict=False))
    for k, (at_least_one, every, _) in arm.repeated.items():
        values |= {f"pass_at_{k}": at_least_one, f"pass_all_{k}": every} if k > 1 else {}
    for lift in results.experiment.lifts.get(arm.name, ()):
        key = f"{text.key(lift.judge, _LONGEST_NAME)}/lift" if lift.judge else "lift"
        ends = zip((f"{key}_interval_low", f"{key}_interval_high"), lift.difference.interval or (), strict=False)
        values |= {key: lift.difference.change, **dict(ends)}
    return values


def tags(results: Results, figures: Figures, gate: Gate) -> dict[str, str]:
    values = {
        **(results.manifest.mlflow.tags if results.manifest.mlflow else {}),
        "verdict": gate.verdict,
        "verdict_reasons": "\n".join(gate.reasons),
        "regressions_detected": _REGRESSIONS.get(gate.verdict),
        "num_judges": str(len(figures.judges)),
        "mlflow.source.git.commit": results.metadata.git_commit,
    }
    return {text.key(name): text.clean(value, 5000) for name, value in values.items() if value is not None}


def table(figures: Figures) -> dict[str, Any]:
    """One line for each verdict, and one for a trial that has none."""
    lines = []
    for row in figures.rows:
        trial = [row.case_id, row.outcome.value]
        verdicts = [[name, each.value, each.rationale, each.error] for name, each in row.verdicts.items()]
        lines += [[*trial, *verdict] for verdict in verdicts or [[None, None, None, row.error]]]
    return {"columns": ["case_id", "outcome", "judge", "value", "rationale", "error"], "data": text.clean_value(lines)}
