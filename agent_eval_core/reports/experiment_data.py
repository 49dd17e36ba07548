"""An experiment for programs: the `statistics` of `summary.yaml`, and the output of `compare --json`."""

from typing import Any

from agent_eval_core.analysis.arms import SPENDING, Arm, mean_of
from agent_eval_core.analysis.contrasts import Contrast
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.analysis.intervals import Interval
from agent_eval_core.reports.experiment_view import ExperimentView

_Block = dict[str, Any]


def experiment_data(view: ExperimentView, *, with_cases: bool = False) -> _Block:
    experiment = view.experiment
    conditions = {
        name: standing(arm) | _work(arm, experiment) | ({"per_case": _per_case(arm)} if with_cases else {})
        for name, arm in experiment.arms.items()
    }
    return {
        "headline": f"{view.headline.subject}: {view.headline.text}",
        "winner": experiment.winner,
        "cases": len(experiment.cases),
        "correction": experiment.correction,
        "family": experiment.family,
        "conditions": conditions,
        "differences": [_contrast(each) | _spending(each, experiment) for each in experiment.contrasts],
        "judge_differences": list(map(_contrast, experiment.judge_contrasts)),
        "factors": {factor.name: factor.means for factor in experiment.factors},
        "factor_effects": list(map(_contrast, experiment.effects)),
        "front": experiment.front and {"by": experiment.front[0], "conditions": list(experiment.front[1])},
        "cautions": view.cautions,
    }


def standing(arm: Arm) -> _Block:
    return {
        "trials": len(arm.rows),
        "gaps": arm.total.gaps,
        "score": arm.score,
        "score_interval": _ends(arm.score_interval),
        "pass_rate": arm.pass_rate,
        "pass_rate_interval": _ends(arm.pass_interval),
        "by_k": [
            {"k": k, "pass_at_k": at_least_one, "pass_all_k": every, "cases": cases}
            for k, (at_least_one, every, cases) in arm.repeated.items()
        ],
        "flaky": arm.flaky,
    }


def _work(arm: Arm, experiment: Experiment) -> _Block:
    spent = dict.fromkeys(SPENDING) | {kind: means.get(arm.name) for kind, (_, means) in experiment.spending.items()}
    return {
        "is_control": arm.info.is_control,
        "control": arm.control,
        **spent,
        **arm.activity,
        "top_paths": arm.top_paths,
    }


def _per_case(arm: Arm) -> _Block:
    return {
        case: {
            "score": mean_of(arm.scores[case].values),
            "pass_rate": mean_of(arm.passes[case].values),
            "statuses": [row.status for row in rows],
        }
        for case, rows in arm.cases.items()
    }


def _contrast(contrast: Contrast) -> _Block:
    found = contrast.difference
    return {
        **{key: name for key, name in (("factor", contrast.factor), ("judge", contrast.judge)) if name},
        "subject": contrast.subject,
        "reference": contrast.reference,
        "cases": len(found.pairs),
        "gaps": found.gaps,
        "difference": found.change,
        "interval": _ends(found.interval),
        "p_value": found.interval and found.p_value,
        "adjusted_p_value": found.interval and contrast.adjusted_p,
        "finding": contrast.finding if found.pairs else None,
        **({} if contrast.judge else {"cases_needed": contrast.cases_needed}),
    }


def _spending(contrast: Contrast, experiment: Experiment) -> _Block:
    return {
        kind: {"cases": len(found.pairs), "subject": found.after, "reference": found.before}
        for kind, found in experiment.spending_between(contrast.subject, contrast.reference).items()
    }


def _ends(interval: Interval | None) -> list[float] | None:
    return list(interval) if interval else None
