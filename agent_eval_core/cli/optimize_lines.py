"""What `optimize` prints."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from agent_eval_core.cli.output import STYLES
from agent_eval_core.optimize.evidence import Evidence
from agent_eval_core.optimize.scores import Change
from agent_eval_core.reports.lines import MARKS, Tone, dollars, signed, span
from agent_eval_core.text import plural, printable, some

_TONES: dict[str, Tone] = {"kept": "good", "rejected": "bad", "discarded": "quiet"}
_MOST_NAMES = 12
_MOST_PATCH_LINES = 60


def outcome_lines(evidence: Evidence) -> Iterator[Text]:
    kept = sum(attempt.status == "kept" for attempt in evidence.attempts)
    heading = f"Kept {kept} of {plural(len(evidence.attempts), 'edit')}" if kept else "No edit was kept"
    yield Text.assemble(
        (heading, f"bold {STYLES['good' if kept else 'unsure']}"), printable(f". Stopped: {evidence.stopped}")
    )
    yield from split_lines(evidence)
    for attempt in evidence.attempts:
        tone = _TONES[attempt.status]
        yield Text.assemble(
            "\n  ", (MARKS[tone], STYLES[tone]), printable(f" edit {attempt.number} {attempt.status}: {attempt.reason}")
        )
        sides = (("seen", attempt.seen), ("held out", attempt.held_out))
        scores = ", ".join(f"{name} {_from_to(change)}" for name, change in sides if change)
        yield from (Text(f"    {text}", "dim") for text in (scores, attempt.editor_said) if text)
    yield Text()
    if evidence.patch and evidence.seen and evidence.held_out:
        yield from _gain(evidence, Path(evidence.patch), evidence.seen, evidence.held_out)
    known = dollars(evidence.known_cost_usd)
    yield _field(
        "Cost",
        known if evidence.cost_usd is not None else f"not known; the limit counted the {known} that was reported",
    )
    yield _field("Evidence", evidence.folder)


def split_lines(evidence: Evidence) -> Iterator[Text]:
    yield _field("Target", evidence.target)
    for label, cases in (("Seen", evidence.seen_cases), ("Held out", evidence.held_out_cases)):
        yield _field(label, f"{plural(len(cases), 'case')}: {some(cases, _MOST_NAMES)}")


def _gain(evidence: Evidence, patch: Path, seen: Change, held_out: Change) -> Iterator[Text]:
    lines = printable(patch.read_text("utf-8", "replace")).splitlines()
    yield from (
        Text(f"  {line}", {"+": "green", "-": "red"}.get(line[:1], "dim")) for line in lines[:_MOST_PATCH_LINES]
    )
    yield Text(f"  and {plural(len(lines) - _MOST_PATCH_LINES, 'more line')}\n" if lines[_MOST_PATCH_LINES:] else "")
    for label, change in (("Seen", seen), ("Held out", held_out)):
        counts = f"{len(change.improved)} better, {len(change.regressed)} worse"
        interval = span(change.interval, lambda value: signed(value, 2))
        yield _field(label, f"{_from_to(change)} ({counts}; 95% interval of the change {interval})")
    looks = sum(attempt.held_out is not None for attempt in evidence.attempts)
    noise = "" if held_out.finding == "better" else "The held-out gain could be noise. "
    caution = (
        f"The held-out cases were used to choose ({plural(looks, 'edit')} tried on them), so expect less on new cases."
    )
    yield Text(f"! {noise}{caution}", "yellow")
    if evidence.is_applied:
        yield _field("Applied", f"to {evidence.target}; the patch is {patch}")
    elif evidence.patch_root == ".":
        yield _field("Apply", shlex.join(["git", "apply", str(patch)]))
    else:
        yield _field("Apply", shlex.join(["git", "-C", str(evidence.patch_root), "apply", str(patch.resolve())]))


def _from_to(change: Change) -> str:
    return f"{change.before:.2f} → {change.after:.2f}"


def _field(label: str, text: str) -> Text:
    return Text.assemble((f"  {label:<10}", "bold"), printable(text))
