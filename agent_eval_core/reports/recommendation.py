"""What to do about a run. It follows from the results alone, so it never contradicts the verdict."""

from typing import Literal, NamedTuple

from agent_eval_core.analysis.differences import Finding
from agent_eval_core.config.judges import AGENT_COMPLETED
from agent_eval_core.reports.view import RunView

Advice = Literal["fix", "finish", "look", "choose", "hold", "better", "unclear", "uncompared", "ungated", "keep"]


class Recommendation(NamedTuple):
    """The words for each `advice` are in the template."""

    advice: Advice
    better: list[str]
    worse: list[str]
    can_resume: bool
    has_unlike_sides: bool


def recommend(view: RunView) -> Recommendation:
    results = view.results

    def judges_that_are(wanted: Finding) -> list[str]:
        return [
            f"{judge} ({each.condition.info.name})" if each.condition.info.name else judge
            for each in view.comparisons
            for judge, found in each.findings.items()
            if found == wanted
        ]

    better, worse, checks = judges_that_are("better"), judges_that_are("worse"), results.gate.checks
    applying: dict[Advice, object] = {
        "fix": results.gate.verdict == "fail",
        "finish": results.gate.verdict == "incomplete",
        "look": worse,
        "choose": view.experiment and results.experiment.winner,
        "hold": view.experiment,
        "better": better,
        "unclear": any(each.findings for each in view.comparisons),
        "uncompared": view.comparisons,
        "ungated": not any(check.status == "held" and check.judge != AGENT_COMPLETED for check in checks),
        "keep": True,
    }
    return Recommendation(
        advice=next(advice for advice, applies in applying.items() if applies),
        better=better,
        worse=worse,
        can_resume=not all(row.is_settled for row in results.rows),
        has_unlike_sides=any(kind.endswith("_changed") for each in view.comparisons for kind in each.changes),
    )
