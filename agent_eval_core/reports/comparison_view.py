"""What a person is told about one condition against the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent_eval_core.analysis.changes import changes_between
from agent_eval_core.analysis.comparison import Comparison
from agent_eval_core.analysis.differences import Difference, Finding, finding
from agent_eval_core.analysis.gate import percent
from agent_eval_core.analysis.results import ConditionResults
from agent_eval_core.analysis.tally import LOSS, TIE, WIN, Tally
from agent_eval_core.config.judges import PAIRWISE
from agent_eval_core.reports.lines import MARKS, Line, Tone, dollars, figure, points, signed, span
from agent_eval_core.store.manifest import Baseline
from agent_eval_core.text import plural, some

_TONES: dict[Finding, Tone] = {"better": "good", "worse": "bad", "no clear difference": "quiet"}
_CHANGES = {
    "inputs_changed": "cases whose input changed",
    "annotations_changed": "cases whose annotations changed",
    "cases_added": "cases that the baseline lacks",
    "cases_removed": "cases that only the baseline has",
    "judges_changed": "judges that were edited (score the baseline again to compare alike)",
    "judges_added": "judges that the baseline lacks",
    "judges_removed": "judges that only the baseline has",
}


class DifferenceLine(NamedTuple):
    tone: Tone
    name: str
    figures: str
    change: str
    interval: str
    finding: str

    @property
    def mark(self) -> str:
        return MARKS[self.tone]


@dataclass(frozen=True)
class ComparisonView:
    baseline: Baseline
    condition: ConditionResults
    run: Path

    @property
    def heading(self) -> str:
        name, comparison = self.condition.info.name, self.condition.comparison
        shared = f", on {plural(len(comparison.shared), 'shared case')}" if comparison else ""
        return f"{f'{name} against' if name else 'Against'} {self.baseline.run_id}{shared}"

    @cached_property
    def _differences(self) -> dict[str, Difference]:
        comparison = self.condition.comparison
        if not comparison or not comparison.shared:
            return {}
        judges = self.condition.judges
        return {name: each for name, each in comparison.differences.items() if each.pairs or not judges[name].labels}

    @property
    def differences(self) -> list[DifferenceLine]:
        return [_difference_line(name, difference) for name, difference in self._differences.items()]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """For each judge that had anything to compare."""
        found = {name: finding(each.interval) for name, each in self._differences.items() if each.pairs}
        tally = self.condition.pairwise
        return found | ({PAIRWISE: finding(tally.interval)} if tally and tally.margin is not None else {})

    def details(self, most_names: int) -> list[Line]:
        lines = [_pairwise_line(self.condition.pairwise)] if self.condition.pairwise else []
        for name, each in self._differences.items():
            moved: dict[str, tuple[Tone, list[str]]] = {
                "regressed": ("bad", each.regressed),
                "improved": ("good", each.improved),
            }
            for word, (tone, cases) in moved.items():
                lines += [Line(tone, name, f"{word}: {some(cases, most_names)}")] if cases else []
        if self.baseline.why_no_pairwise:
            lines.append(Line("quiet", PAIRWISE, f"not judged: {self.baseline.why_no_pairwise}"))
        if comparison := self.condition.comparison:
            lines += _cost_lines(comparison)
        return lines

    @cached_property
    def changes(self) -> dict[str, list[str]]:
        comparison = self.condition.comparison
        found = changes_between(comparison, self.run) if comparison else {}
        manifest = self.condition.manifest
        # The user asked for these to be left out.
        found["judges_removed"] = [n for n in found.get("judges_removed", ()) if n not in manifest.judging.dropped]
        found["cases_removed"] = [] if manifest.is_subset else found.get("cases_removed", [])
        return {kind: names for kind, names in found.items() if names}

    @property
    def cautions(self) -> list[str]:
        cautions = [f"{_CHANGES[kind]}: {some(names)}" for kind, names in self.changes.items()]
        if any(not judge.hash for judge in self.baseline.judges):
            cautions.append("the baseline does not record its judges or annotations, so edits to them go unnoticed")
        return cautions


def _difference_line(name: str, difference: Difference) -> DifferenceLine:
    before, after, change = difference.before, difference.after, difference.change
    if before is None or after is None or change is None:
        return DifferenceLine("unsure", name, "", "", "", "no case scored in both")
    plain = percent if difference.is_boolean else figure
    show = points if difference.is_boolean else signed
    found, count = finding(difference.interval), len(difference.pairs)
    return DifferenceLine(
        tone=_TONES[found],
        name=name,
        figures=f"{plain(before)} → {plain(after)}",
        change=show(change) + (" pts" if difference.is_boolean else ""),
        interval=span(difference.interval, show),
        finding=found + (f", on {plural(count, 'case')}" if count < len(difference.cases) else ""),
    )


def _pairwise_line(tally: Tally) -> Line:
    counts = tally.counts
    parts = [plural(counts[WIN], "win"), plural(counts[LOSS], "loss", "losses"), plural(counts[TIE], "tie")]
    text = ", ".join([*parts, plural(counts[None], "error")] if counts[None] else parts)
    if tally.margin is None:
        return Line("unsure", PAIRWISE, f"{text}: nothing was compared")
    found = finding(tally.interval)
    interval = f", 95% interval {span(tally.interval, points)}" if tally.interval else ""
    return Line(_TONES[found], PAIRWISE, f"{text}: {found} (margin {points(tally.margin)} pts{interval})")


def _cost_lines(comparison: Comparison) -> Iterator[Line]:
    cost = comparison.cost
    if cost.before is None or cost.after is None:
        return
    before, after = (mean * len(cost.pairs) for mean in (cost.before, cost.after))
    share = f" ({points(after / before - 1)}%)" if before else ""
    cases = f"{plural(len(cost.pairs), 'case')} that both runs completed"
    yield Line("quiet", "agent cost", f"{dollars(before)} → {dollars(after)}{share} on {cases}")
