"""What to do about a run. It follows from the results alone, so it never contradicts the verdict."""

from typing import Literal, NamedTuple

from agent_eval_core.analysis.differences import Finding
from agent_eval_core.config.judges import AGENT_COMPLETED
from agent_eval_core.reports.view import RunView

Advice = Literal["fix", "finish", "look", "choose", "hold", "better", "unclear", "uncompared", "ungated", "keep"]
_WORDS: dict[Advice, tuple[str, str]] = {
    "fix": ("Do not accept this run: it fails.", "Fix what breaches the thresholds, and run it again."),
    "finish": ("Do not rely on this run yet: it is incomplete.", "The checks need more than it measured."),
    "look": (
        "Look at the regressed cases before you accept this run.",
        "It passes, but no threshold guards what got worse.",
    ),
    "choose": ("Choose {leader}.", "The run passes, and that condition scores clearly higher."),
    "hold": ("This run passes, but gives no reason to prefer {leader} to all the rest.", ""),
    "better": ("Accept this run.", "It passes, and it improves on the baseline."),
    "unclear": (
        "This run passes, and shows no clear difference from the baseline.",
        "The intervals below say how large a change could have gone unseen; more cases would narrow them.",
    ),
    "uncompared": ("This run passes, but says nothing about the baseline.", "No case has a score in both."),
    "ungated": ("Read the scores before you accept this run.", "It passes, but no score was held to a threshold."),
    "keep": ("Accept this run.", "It passes. To learn whether it improves on an earlier one, add `--baseline`."),
}
_RESUME = "Mend what went wrong, then finish it with `agent-eval run --resume`."


class Recommendation(NamedTuple):
    advice: Advice
    headline: str
    reason: str
    """Our own words, with commands between backticks."""
    better: list[str]
    worse: list[str]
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
    advice = next(advice for advice, applies in applying.items() if applies)
    headline, reason = _WORDS[advice]
    can_resume = advice == "finish" and not all(row.is_settled for row in results.rows)
    return Recommendation(
        advice=advice,
        headline=headline.format(
            leader=view.experiment and (results.experiment.winner or results.experiment.leader.name)
        ),
        reason=_RESUME if can_resume else reason,
        better=better,
        worse=worse,
        has_unlike_sides=any(kind.endswith("_changed") for each in view.comparisons for kind in each.changes),
    )
