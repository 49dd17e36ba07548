"""`optimize`."""

import shlex
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number
from rich.text import Text

from agent_eval_core.analysis.results import EXIT_CODES
from agent_eval_core.cli.display import display
from agent_eval_core.cli.flags import AsJson, Config
from agent_eval_core.cli.output import STYLES, console, print_json, print_problems
from agent_eval_core.errors import UsageError
from agent_eval_core.optimize.evidence import Evidence
from agent_eval_core.optimize.loop import Loop, Settings
from agent_eval_core.optimize.scores import Change
from agent_eval_core.options import RunOptions
from agent_eval_core.reports.lines import MARKS, Tone, dollars, signed, span
from agent_eval_core.text import plural, printable, some

_TONES: dict[str, Tone] = {"kept": "good", "rejected": "bad", "discarded": "quiet"}
_MOST_NAMES = 12
_MOST_PATCH_LINES = 60


def optimize(
    *,
    config: Config = None,
    target: Path | None = None,
    iterations: Annotated[int, Parameter(validator=Number(gte=1))] = 3,
    max_cost: float | None = None,
    apply: bool = False,
    held_out: Annotated[float, Parameter(validator=Number(gt=0, lt=1))] = 0.5,
    editor_model: str | None = None,
    editor_command: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    variant: str | None = None,
    agent: str | None = None,
    trials: int | None = None,
    parallelism: int | None = None,
    reuse: str | None = None,
    dry_run: bool = False,
    json: AsJson = False,
) -> int:
    """Have an agent improve a skill or context file, and keep what also helps on cases that it never saw.

    Parameters
    ----------
    target
        The file or folder to edit. By default, the skill under test, or else the only overlay or context file.
    iterations
        How many edits to try at most.
    max_cost
        US dollars for the editor, the agents and the judges together. By default, 20.
    apply
        Write the best version to your files. Otherwise there is only a patch.
    held_out
        The share of the cases that the editor never sees.
    editor_model
        The model of the editor, which is Claude Code. By default, the Claude model under test, or else sonnet.
    editor_command
        Another program to edit with. {args} is its prompt.
    model
        The model under test, in place of models.skill.
    effort
        The reasoning effort, in place of runner.effort.
    variant
        The variant to improve.
    agent
        The agent profile to run.
    trials
        How many times to run each case. More trials, less noise.
    parallelism
        How many agents run at once.
    reuse
        An earlier run of your files, whose unchanged trials are taken over.
    dry_run
        Check everything and print the target and the split, but run and write nothing.
    """
    options = RunOptions(
        config=config,
        model=model,
        effort=effort,
        variant=[variant] if variant else None,
        agent=[agent] if agent else None,
        trials=trials,
        parallelism=parallelism,
        reuse=reuse,
        max_cost=max_cost,
    )
    settings = Settings(
        run=options,
        target=target,
        iterations=iterations,
        held_out=held_out,
        editor_model=editor_model,
        editor_command=editor_command,
    )
    with display() as shown:
        loop = Loop(settings, shown)
        if not dry_run:
            loop.run()
    exit_code = 0 if dry_run else _conclude(loop, apply=apply and not shown.interrupt.is_set())
    if shown.interrupt.is_set():
        exit_code = 128 + (shown.signal or signal.SIGINT)
    if json:
        print_json({"exit_code": exit_code, **loop.evidence.model_dump(mode="json")})
    else:
        for line in _split(loop.evidence) if dry_run else _described(loop.evidence):
            console().print(line, soft_wrap=True)
    return exit_code


def _conclude(loop: Loop, *, apply: bool) -> int:
    if not loop.evidence.patch:
        return EXIT_CODES["fail" if loop.evidence.is_measured else "incomplete"]
    try:
        if apply:
            loop.apply()
    except UsageError as error:
        print_problems(error.problems)
        return EXIT_CODES["incomplete"]
    return 0


def _described(evidence: Evidence) -> Iterator[Text]:
    kept = sum(attempt.status == "kept" for attempt in evidence.attempts)
    heading = f"Kept {kept} of {plural(len(evidence.attempts), 'edit')}" if kept else "No edit was kept"
    yield Text.assemble(
        (heading, f"bold {STYLES['good' if kept else 'unsure']}"), printable(f". Stopped: {evidence.stopped}")
    )
    yield from _split(evidence)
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


def _split(evidence: Evidence) -> Iterator[Text]:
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
