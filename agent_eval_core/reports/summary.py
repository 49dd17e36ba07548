"""The derived files that programs read: `summary.yaml`, `run_result.json` and `collection.json`."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from agent_eval_core.analysis.aggregates import SKILL_TRIGGERED, known_sum
from agent_eval_core.analysis.gate import Gate
from agent_eval_core.analysis.results import ConditionResults, Figures, Results
from agent_eval_core.records import AgentResult, Row, Usage, Verdict
from agent_eval_core.reports import summary_parts
from agent_eval_core.reports.experiment_data import experiment_data, standing
from agent_eval_core.reports.view import RunView
from agent_eval_core.store.manifest import JudgeInfo

_TRIAL_FIELDS = AgentResult.model_fields.keys() - {"stops_run", "telemetry", "tool_calls"}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def as_yaml(data: Mapping[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def summary(results: Results) -> dict[str, Any]:
    judges, spent = results.manifest.judging.judges, results.judge_usage
    overall = _block(results, results.gate)
    named = {
        each.info.name: _block(each, each.gate) | _compared(each, results)
        for each in results.conditions
        if each.info.name
    }
    return {
        "run_id": results.manifest.run_id,
        **overall,
        "aggregated": overall["judges"],
        **({"conditions": named} if named else {}),
        **_statistics(RunView(results)),
        **({"run_metrics": metrics} if (metrics := _run_metrics(results.rows)) else {}),
        **({"judge_usage": spent.model_dump(), "total_cost_usd": results.total_cost_usd} if spent else {}),
        **_compared(results.conditions[0] if len(results.conditions) == 1 else results, results),
        "per_case": {
            row.case_id: {judge.name: _entry(row, row.verdicts.get(judge.name), judge) for judge in judges}
            for row in results.rows
        },
    }


def _statistics(view: RunView) -> dict[str, Any]:
    if view.experiment:
        return {"statistics": experiment_data(view.experiment)}
    return {"repetitions": standing(view.results.experiment.leader)} if view.results.manifest.trials > 1 else {}


def _block(figures: Figures, gate: Gate) -> dict[str, Any]:
    judges = {}
    for judge, (name, aggregate) in zip(figures.manifest.judging.judges, figures.judges.items(), strict=True):
        triggering = ("precision", "recall") if judge.builtin == SKILL_TRIGGERED else ()
        known = aggregate.model_dump(mode="json", exclude_none=True, exclude={"is_boolean", "applies"})
        judges[name] = dict.fromkeys(("mean", "pass_rate", "interval", *triggering)) | known
    checks = [check.model_dump(exclude=set() if check.condition else {"condition"}) for check in gate.checks]
    return {"gate": {"verdict": gate.verdict, "checks": checks}, "trials": dict(figures.counts), "judges": judges}


def _compared(figures: Figures, results: Results) -> dict[str, Any]:
    """Wins add up over conditions. Differences do not."""
    blocks = {}
    if isinstance(figures, ConditionResults) and figures.comparison:
        blocks["baseline"] = summary_parts.against_baseline(figures.comparison, results.path)
    if figures.pairwise:
        blocks["pairwise"] = summary_parts.pairwise(figures.pairwise, results.manifest)
    return blocks


def _entry(row: Row, verdict: Verdict | None, judge: JudgeInfo) -> dict[str, Any]:
    about = {"judge_type": judge.judge_type, "step": judge.step} if judge.step else {"judge_type": judge.judge_type}
    if verdict is None:
        return {"value": None, **about, "error": f"unmeasured: {row.error}"}
    texts = {name: text for name, text in (("rationale", verdict.rationale), ("error", verdict.error)) if text}
    return {"value": verdict.value, **texts, **about, **(summary_parts.sampling(verdict) if verdict.samples else {})}


def _run_metrics(rows: Sequence[Row]) -> dict[str, float]:
    """Each ratio is over the trials that report both of its parts."""
    totals: dict[str, tuple[float, float]] = {}
    for row in rows:
        for name, (part, whole) in _ratios(row).items():
            if part is not None and whole:
                parts, wholes = totals.get(name, (0, 0))
                totals[name] = (parts + part, wholes + whole)
    return {name: round(part / whole, 6) for name, (part, whole) in totals.items()}


def _ratios(usage: Usage) -> dict[str, tuple[float | None, float | None]]:
    tokens = usage.token_usage or {}
    read = sum(tokens.get(kind, 0) for kind in ("input", "cache_read", "cache_create"))
    return {
        "cost_per_turn_usd": (usage.cost_usd, usage.num_turns),
        "output_tokens_per_turn": (tokens.get("output"), usage.num_turns),
        "cache_hit_rate": (tokens.get("cache_read"), read),
        "cost_per_mtok_usd": (usage.cost_usd, sum(tokens.values()) / 1e6),
    }


def run_result(results: Results) -> dict[str, Any]:
    manifest, rows, first = results.manifest, results.rows, results.manifest.conditions[0]
    unfinished = (row.exit_code or 1 for row in rows if row.error or row.exit_code)
    parameters = {
        "execution_mode": manifest.execution_mode,
        "max_budget_usd": first.max_budget_usd,
        "timeout_s": first.timeout_s,
        "skill": first.skill,
        "skill_args": first.arguments or None,
        "effort": first.effort,
        "mlflow_experiment": manifest.mlflow and manifest.mlflow.experiment,
        "config_chain": manifest.config_chain,
    }
    return {
        "exit_code": next(unfinished, 0),
        "duration_s": known_sum(row.duration_s for row in rows),
        **dict(results.usage),
        "permission_denials": [denial for row in rows for denial in row.permission_denials],
        "wall_clock_s": results.metadata.wall_clock_s,
        "num_cases": len(rows),
        "model": first.model,
        "subagent_model": first.subagent_model,
        "agent": first.agent,
        "agent_version": results.metadata.agent_version,
        "execution_mode": manifest.execution_mode,
        "eval_params": {name: value for name, value in parameters.items() if value is not None},
        "per_case": {row.case_id: row.model_dump(include=_TRIAL_FIELDS) for row in rows},
    }


def collection(results: Results) -> dict[str, dict[str, int]]:
    return {row.case_id: row.collected for row in results.rows if row.collected}
