"""An experiment in one sentence: which is better, by how much, at what cost, and how sure that is."""

from collections.abc import Callable

from agent_eval_core.analysis.contrasts import ALPHA, SMALL_DIFFERENCE, Contrast
from agent_eval_core.analysis.differences import Difference
from agent_eval_core.analysis.experiment import Experiment, winner_of
from agent_eval_core.reports.lines import Line, dollars, duration, signed, span
from agent_eval_core.text import plural, some

SPENDING_WORDS: dict[str, tuple[str, Callable[[float], str]]] = {
    "cost_usd": ("cost", dollars),
    "tokens": ("tokens", lambda count: f"{count:,.0f}"),
    "duration_s": ("time", duration),
}


def headline(experiment: Experiment) -> Line:
    if not experiment.cases:
        return Line("unsure", "Nothing can be compared", "the runs have no case in common.")
    if not experiment.rivalries:
        return Line("quiet", "Nothing to compare", "this run has one condition. Name a second run.")
    contrast = experiment.rivalries[0]
    ahead, behind, difference = _the_right_way_up(contrast)
    if difference.change is None:
        return Line(
            "unsure", f"{ahead} and {behind} cannot be compared", f"no case has a score in both{_beaten(experiment)}."
        )
    figures = f"{_size(difference)} ({_sureness(contrast, difference, experiment)}){_price(experiment, ahead, behind)}"
    if contrast.finding == "undecided":
        gaps = plural(difference.gaps, "trial")
        return Line("unsure", f"{ahead} leads {behind}, but the {gaps} without a score could undo that", f"{figures}.")
    if not contrast.is_clear:
        subject = f"No clear difference between {ahead} and {behind}"
        return Line("quiet", subject, f"{figures}{_advice(contrast)}{_beaten(experiment)}.")
    if experiment.winner and len(experiment.rivalries) > 1:
        return Line("good", f"{ahead} is the best", f"against the next, {behind}, {figures}.")
    is_harm = experiment.arms[ahead].info.is_control
    return Line("bad" if is_harm else "good", f"{ahead} is better than {behind}", f"{figures}.")


def score_change(change: float) -> str:
    return f"{change:+.2f}" if abs(change) >= 0.005 else signed(change, 1)


def p_text(p_value: float) -> str:
    """Never rounded to the other side of the level."""
    return "<0.001" if p_value < 0.001 else f"{min(p_value, 0.049) if p_value < ALPHA else p_value:.2g}"


def _the_right_way_up(contrast: Contrast) -> tuple[str, str, Difference]:
    found = contrast.difference
    if (found.change or 0) >= 0:
        return contrast.subject, contrast.reference, found
    cases = {case: (new, old) for case, (old, new) in found.cases.items()}
    return contrast.reference, contrast.subject, Difference(cases=cases, score_range=found.score_range)


def _size(found: Difference) -> str:
    return f"score {found.after:.2f} against {found.before:.2f}, {score_change(found.change or 0)}"


def _sureness(contrast: Contrast, found: Difference, experiment: Experiment) -> str:
    cases = plural(len(found.pairs), "case")
    if not found.interval:
        return f"on {cases}, which gives no interval"
    is_corrected = experiment.family > 1 and experiment.correction != "none"
    p_value = f"{'corrected ' if is_corrected else ''}p = {p_text(contrast.adjusted_p)}".replace("= <", "< ")
    return f"95% interval {span(found.interval, score_change)}, {p_value}, {cases}"


def _price(experiment: Experiment, ahead: str, behind: str) -> str:
    for kind, found in experiment.spending_between(ahead, behind).items():
        word, show = SPENDING_WORDS[kind]
        new, old = show(found.after or 0), show(found.before or 0)
        return f", {word} {new} a trial for both" if new == old else f", {word} {new} against {old} a trial"
    return ""


def _advice(contrast: Contrast) -> str:
    if not (cases := contrast.cases_needed):
        return ""
    size = "that size" if contrast.difference.change else f"{SMALL_DIFFERENCE:g}"
    return f"; about {cases:,} cases would show a difference of {size}"


def _beaten(experiment: Experiment) -> str:
    name = experiment.leader.name
    won = [each for each in experiment.rivalries if winner_of(each) == name]
    others = [each.reference if each.subject == name else each.subject for each in won]
    return f"; {name} is better than {some(others, 3)}" if others else ""
