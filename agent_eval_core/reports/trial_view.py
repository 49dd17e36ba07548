"""What a person is told about one trial."""

from typing import NamedTuple

from agent_eval_core.analysis.aggregates import is_stable
from agent_eval_core.analysis.tally import LOSS, WIN
from agent_eval_core.config.judges import PAIRWISE, Threshold
from agent_eval_core.records import Outcome, Row, Verdict
from agent_eval_core.reports.lines import Line, Tone, worst
from agent_eval_core.store.manifest import Judging

_TONES: dict[Outcome, Tone] = {Outcome.COMPLETED: "good", Outcome.AGENT_FAILED: "bad", Outcome.UNMEASURED: "unsure"}


class TrialView(NamedTuple):
    row: Row
    ending: Line
    verdicts: list[Line]
    samples: dict[str, list[Line]]
    """By judge, each of the model's answers if they were not all alike."""

    @property
    def faults(self) -> list[Line]:
        return [line for line in (self.ending, *self.verdicts) if line.tone in ("bad", "unsure")]

    @property
    def tone(self) -> Tone:
        return worst([self.ending.tone, *(line.tone for line in self.verdicts)])


def trial_view(row: Row, judging: Judging) -> TrialView:
    ending = Line(_TONES[row.outcome], row.outcome.replace("_", " "), detail=row.error or "")
    verdicts = [_verdict_line(name, verdict, judging.thresholds.get(name)) for name, verdict in row.verdicts.items()]
    samples = {
        name: sample_lines(name, verdict, judging)
        for name, verdict in row.verdicts.items()
        if verdict.samples and not is_stable(verdict)
    }
    return TrialView(row, ending, verdicts, samples)


def sample_lines(name: str, verdict: Verdict, judging: Judging) -> list[Line]:
    return [
        _verdict_line(name, sample, judging.thresholds.get(name))._replace(subject=f"sample {number}")
        for number, sample in enumerate(verdict.samples or (), 1)
    ]


def _verdict_line(name: str, verdict: Verdict, threshold: Threshold | None) -> Line:
    value, rationale = verdict.value, verdict.rationale or ""
    if verdict.status == "errored":
        return Line("unsure", name, "error", verdict.error or "")
    if value is None:
        return Line("quiet", name, "skipped", rationale)
    if isinstance(value, bool):
        return Line("good" if value else "bad", name, "pass" if value else "fail", rationale)
    if name == PAIRWISE and value in (WIN, LOSS):
        losing: Tone = "bad" if threshold and threshold.min_win_rate else "quiet"
        return Line("good", name, "won", rationale) if value == WIN else Line(losing, name, "lost", rationale)
    if isinstance(value, str):
        return Line("quiet", name, value, rationale)
    least = threshold.min_mean if threshold else None
    return Line("quiet" if least is None else "good" if value >= least else "bad", name, f"{value:.4g}", rationale)
