"""A run, a trial or a plan, for a person at a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli.output import STYLES, console, one_line, printable
from agent_eval_core.errors import short_path
from agent_eval_core.plan import Plan
from agent_eval_core.records import Row
from agent_eval_core.reports.view import JudgeLine, Line, RunView, TrialView, dollars, duration, plural, trial_view
from agent_eval_core.store import layout

_MOST_TRIALS = 10


def print_run(results: Results, links: Iterable[tuple[str, str]] = ()) -> None:
    view, out = RunView(results), console()
    verdict = view.verdict
    out.print()
    heading = (f"{verdict.mark} {verdict.subject}", f"bold {STYLES[verdict.tone]}")
    out.print(Text.assemble(heading, "  ", (one_line(view.title), "bold"), f": {verdict.text}"))
    _print_grid([(_marked(line), one_line(line.text)) for line in view.reasons])
    if view.failing:
        out.print()
        _print_failing(view.failing)
    for condition, judges in view.judges.items():
        if judges:
            out.print()
            _print_judges(condition or "judge", judges)
    out.print()
    for notice in view.notices:
        out.print(Text(f"  ! {notice}", "yellow"))
    out.print(Text(f"  {' · '.join([results.manifest.run_id, *view.facts])}", "dim"))
    print_links([("Report", short_path(results.path / layout.HTML_REPORT)), *links])


def print_links(links: Iterable[tuple[str, str]]) -> None:
    for label, target in links:
        console().print(Text.assemble((f"  {label:<8}", "bold"), target), soft_wrap=True)


def print_trial(results: Results, row: Row) -> None:
    view, folder = trial_view(row, results.manifest.judging), results.path / layout.CASES / row.case_id
    facts = (row.duration_s and duration(row.duration_s), row.cost_usd and dollars(row.cost_usd), row.model)
    console().print(
        Text.assemble((row.case_id, "bold"), (f"  {' · '.join(str(fact) for fact in facts if fact)}", "dim"))
    )
    _print_grid(
        [(_marked(line), printable(line.text), printable(line.detail)) for line in (view.ending, *view.verdicts)]
    )
    places = (("Files", folder if folder.is_dir() else None), ("Kept", row.workspace_path))
    print_links((label, short_path(Path(place))) for label, place in places if place)


def print_plan(plan: Plan) -> None:
    suite = plan.suite
    factors = [(len(suite.cases), "case"), (len(plan.conditions), "condition"), (plan.repetitions, "repetition")]
    shape = " x ".join(plural(count, noun) for count, noun in factors)
    heading = f": {plural(len(plan.trials), 'trial')} ({shape}), {plan.parallelism} at a time"
    console().print(Text.assemble((suite.file.eval_name, "bold"), heading))
    lines = [("Config", short_path(suite.file.path))]
    for condition in plan.conditions:
        setup = condition.setup
        parts = (condition.name, setup.runner.type, setup.model, setup.skill and f"skill {setup.skill}")
        lines.append(("Agent", " · ".join(filter(None, parts))))
    lines.append(("Judges", ", ".join(judge.name for judge in suite.panel.judging.judges) or "none"))
    more = f" and {len(plan.trials) - 50} more" if len(plan.trials) > 50 else ""
    lines.append(("Trials", ", ".join(trial.id for trial in plan.trials[:50]) + more))
    _print_grid([(Text(label, "bold"), printable(text)) for label, text in lines])


def _print_failing(trials: Sequence[TrialView]) -> None:
    rows: list[Sequence[Text | str]] = []
    for trial in trials[:_MOST_TRIALS]:
        for number, fault in enumerate(trial.faults):
            said = ": ".join(filter(None, ("" if fault.text == "fail" else fault.text, fault.detail)))
            rows.append((Text("" if number else trial.row.case_id, "bold"), _marked(fault), one_line(said)))
    _print_grid(rows)
    if len(trials) > _MOST_TRIALS:
        console().print(Text(f"  and {len(trials) - _MOST_TRIALS} more in the report", "dim"))


def _print_judges(heading: str, judges: Sequence[JudgeLine]) -> None:
    header = [Text(text, "dim") for text in (f"  {heading}", "result", "95% interval", "scored", "threshold")]
    lines = [
        (_marked(Line(judge.tone, judge.name)), one_line(judge.result), judge.interval, judge.counts, judge.threshold)
        for judge in judges
    ]
    _print_grid([header, *lines])


def _marked(line: Line) -> Text:
    return Text.assemble((line.mark, STYLES[line.tone]), f" {one_line(line.subject)}")


def _print_grid(rows: Sequence[Sequence[Text | str]]) -> None:
    if not rows:
        return
    grid = Table.grid(padding=(0, 2))
    for _ in rows[0]:
        grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    console().print(Padding(grid, (0, 0, 0, 2), expand=False))
