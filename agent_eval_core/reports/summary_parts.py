"""The blocks of `summary.yaml` about repeated samples and about the baseline."""

from collections import Counter
from pathlib import Path
from typing import Any

from agent_eval_core.analysis.aggregates import is_stable
from agent_eval_core.analysis.changes import changes_between
from agent_eval_core.analysis.comparison import Comparison
from agent_eval_core.analysis.differences import Difference, finding
from agent_eval_core.analysis.tally import LOSS, TIE, WIN, Tally
from agent_eval_core.records import Verdict
from agent_eval_core.store.manifest import Manifest

_Block = dict[str, Any]


def sampling(verdict: Verdict) -> _Block:
    samples = verdict.samples or []
    values = [sample.value for sample in samples if sample.status == "scored"]
    stability = {
        "samples": len(samples),
        "error_count": len(samples) - len(values),
        "values": values,
        "stable": is_stable(verdict),
    }
    numbers = [value for value in values if isinstance(value, int | float)]
    if numbers and all(isinstance(value, bool) for value in numbers):
        stability["pass_count"] = sum(numbers)
    elif numbers:
        stability |= {"min": min(numbers), "max": max(numbers), "mean": round(sum(numbers) / len(numbers), 6)}
    said = [sample.model_dump(include={"value", "rationale", "error"}) for sample in samples]
    return {"stability": stability, **({} if stability["stable"] else {"sample_rationales": said})}


def pairwise(tally: Tally, manifest: Manifest) -> _Block:
    counts, wins, baseline = tally.counts, tally.wins, manifest.judging.baseline
    return {
        "run_a": manifest.run_id,
        "run_b": baseline and baseline.run_id,
        "cases_compared": len(tally.compared),
        "wins_a": counts[WIN],
        "wins_b": counts[LOSS],
        "ties": counts[TIE],
        "errors": counts[None],
        "win_rate": wins.pass_rate,
        "margin": tally.margin,
        "interval": tally.interval and list(tally.interval),
        "finding": None if tally.margin is None else finding(tally.interval),
        **_pairwise_stability(tally),
        "per_case": [
            {"case_id": row.case_id, "winner": _winner(verdict), "error": verdict.error, "reasoning": verdict.rationale}
            for row, verdict in tally.compared
        ],
    }


def _pairwise_stability(tally: Tally) -> _Block:
    if not (runs := max((len(verdict.samples or ()) for _, verdict in tally.compared), default=0)):
        return {}
    # Identical outputs are not put to the model, and would have tied each time.
    passes = {row.case_id: list(map(_winner, verdict.samples or [verdict] * runs)) for row, verdict in tally.compared}
    each_pass = [Counter(winners) for winners in zip(*passes.values(), strict=False)]
    stable = sum(set(winners) in ({WIN}, {LOSS}, {TIE}) for winners in passes.values())
    stability = {
        "runs": runs,
        "wins_a_counts": [counts[WIN] for counts in each_pass],
        "wins_b_counts": [counts[LOSS] for counts in each_pass],
        "tie_counts": [counts[TIE] for counts in each_pass],
        "total_cases": len(passes),
        "stable_cases": stable,
        "agreement_rate": stable / len(passes),
        "flipped_cases": [
            {"case_id": row.case_id, "verdicts": passes[row.case_id], "majority": _winner(verdict)}
            for row, verdict in tally.compared
            if len(set(passes[row.case_id])) > 1
        ],
    }
    return {"stability": stability}


def _winner(verdict: Verdict) -> str:
    return str(verdict.value or "error")


def against_baseline(comparison: Comparison, run: Path) -> _Block:
    cost, count = comparison.cost, len(comparison.cost.pairs)
    totals = {"baseline": cost.before, "current": cost.after, "difference": cost.change}
    return {
        "run_id": comparison.baseline.run_id,
        "shared_cases": len(comparison.shared),
        "judges": {name: _difference(each) for name, each in comparison.differences.items()},
        "cost_usd": {"cases": count, **{key: mean and round(mean * count, 8) for key, mean in totals.items()}},
        "changes": changes_between(comparison, run),
    }


def _difference(found: Difference) -> _Block:
    return {
        "cases": len(found.pairs),
        "baseline": found.before,
        "current": found.after,
        "difference": found.change,
        "interval": found.interval and list(found.interval),
        "finding": finding(found.interval) if found.pairs else None,
        "regressed": found.regressed,
        "improved": found.improved,
    }
