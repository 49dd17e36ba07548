"""A run, a trial or a plan, for a person at a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli.output import STYLES, console
from agent_eval_core.errors import short_path
from agent_eval_core.plan import Plan
from agent_eval_core.records import Row
from agent_eval_core.reports.comparison_view import ComparisonView
from agent_eval_core.reports.experiment_view import ExperimentView
from agent_eval_core.reports.experiment_view import Table as TableView
from agent_eval_core.reports.lines import MARKS, Line, dollars, duration, figure
from agent_eval_core.reports.trial_view import TrialView, trial_view
from agent_eval_core.reports.view import JudgeLine, RunView
from agent_eval_core.store import layout
from agent_eval_core.text import one_line, plural, printable, some

_MOST_GROUPS = 10
_MOST_GROUPS_IN_EXPERIMENT = 3
_MOST_NAMES = 5
_MOST_ROWS = 12
_MOST_JUDGE_TABLES = 3


def print_run(results: Results, links: Iterable[tuple[str, str]] = ()) -> None:
    view, out = RunView(results), console()
    verdict = view.verdict
    out.print()
    heading = (f"{verdict.mark} {verdict.subject}", f"bold {STYLES[verdict.tone]}")
    out.print(Text.assemble(heading, "  ", (one_line(view.title), "bold"), f": {verdict.text}"))
    print_grid([(_marked(line), one_line(line.text)) for line in view.reasons])
    if view.experiment:
        print_experiment(view.experiment, view.experiment.brief)
    if view.failing:
        out.print()
        _print_failing(view.failing, _MOST_GROUPS_IN_EXPERIMENT if view.experiment else _MOST_GROUPS)
    _print_conditions(view)
    for comparison in view.comparisons:
        out.print()
        _print_comparison(comparison)
    out.print()
    for notice in view.notices:
        _print_notice(notice)
    print_grid([[Text(printable(" · ".join([results.manifest.run_id, *view.facts])), "dim")]])
    report = results.path / layout.HTML_REPORT
    print_links([*([("Report", short_path(report))] if report.exists() else []), *links])


def print_experiment(view: ExperimentView, tables: Sequence[TableView]) -> None:
    out, headline = console(), view.headline
    out.print()
    subject = (one_line(headline.subject, 400), "bold" if headline.tone == "quiet" else f"bold {STYLES[headline.tone]}")
    print_grid([[Text.assemble(subject, f": {one_line(headline.text, 900)}")]])
    for table in tables:
        out.print()
        _print_table(table)
    if view.notes or view.cautions:
        out.print()
    print_grid([(_marked(line), one_line(line.text, 400)) for line in view.notes])
    for caution in view.cautions:
        _print_notice(caution)


def _print_table(table: TableView) -> None:
    print_grid([[Text(table.title, "bold")]])
    header = [Text(one_line(name), "dim") for name in ([""] * table.has_marks + list(table.header))]
    lines: list[Sequence[Text | str]] = [
        [*([Text(MARKS[tone], STYLES[tone])] if tone else []), *map(one_line, cells)]
        for tone, cells in table.rows[:_MOST_ROWS]
    ]
    print_grid([header, *lines])
    if len(table.rows) > _MOST_ROWS:
        console().print(Text(f"  and {len(table.rows) - _MOST_ROWS:,} more with --json", "dim"))


def _print_conditions(view: RunView) -> None:
    """Each one's judges. Many such tables would bury the comparison, so they are left to the report."""
    gated = [each.info.name for each in view.results.conditions if not each.info.is_control]
    for condition in gated if len(gated) <= _MOST_JUDGE_TABLES else ():
        if judges := view.judges[condition]:
            console().print()
            _print_judges(condition or "judge", judges)
            if view.results.manifest.judging.reward and view.rewards[condition]:
                print_grid([("reward", one_line(view.rewards[condition]))], indent=5)
    if view.repetitions:
        console().print()
        print_grid([(_marked(line), one_line(line.text, 400)) for line in view.repetitions])


def print_links(links: Iterable[tuple[str, str]]) -> None:
    for label, target in links:
        console().print(Text.assemble((f"  {label:<8}", "bold"), target), soft_wrap=True)


def print_trial(results: Results, row: Row) -> None:
    view, folder = trial_view(row, results.manifest.judging), results.path / layout.CASES / row.case_id
    facts = [row.duration_s and duration(row.duration_s), row.cost_usd and dollars(row.cost_usd), row.model]
    if results.manifest.judging.reward and (reward := results.rewarder(row).value) is not None:
        facts.append(f"reward {figure(reward)}")
    known = one_line(" · ".join(str(fact) for fact in facts if fact))
    console().print(Text.assemble((row.case_id, "bold"), (f"  {known}", "dim")))
    for line in (view.ending, *view.verdicts):
        print_grid([[Text.assemble(_marked(line), "  ", one_line(line.text))]])
        if line.detail:
            print_grid([[printable(line.detail)]], indent=4)
        samples = view.samples.get(line.subject, ())
        print_grid([(Text(each.subject, "dim"), one_line(each.text), printable(each.detail)) for each in samples], 4)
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
    lines.append(("Judges", ", ".join(judge.name for judge in suite.panel.judging.everyone) or "none"))
    if baseline := suite.panel.judging.baseline:
        lines.append(("Baseline", baseline.run_id))
    lines.append(("Trials", some([trial.id for trial in plan.trials], 50)))
    print_grid([(Text(label, "bold"), printable(text)) for label, text in lines])


def _print_failing(trials: Sequence[TrialView], most: int) -> None:
    """Trials that went wrong in the same way are told together."""
    alike: dict[tuple[Line, ...], list[str]] = {}
    for trial in trials:
        alike.setdefault(tuple(trial.faults), []).append(trial.row.case_id)
    groups = list(alike.items())
    for faults, names in groups[:most]:
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        print_grid([[Text.assemble((", ".join(names[:_MOST_NAMES]), "bold"), more)]])
        print_grid([(_marked(fault), one_line(_said(fault))) for fault in faults], indent=4)
    if left := sum(len(names) for _, names in groups[most:]):
        console().print(Text(f"  and {left} more in the report", "dim"))


def _said(fault: Line) -> str:
    return ": ".join(filter(None, ("" if fault.text == "fail" else fault.text, fault.detail))) or fault.text


def _print_judges(heading: str, judges: Sequence[JudgeLine]) -> None:
    header = [Text(text, "dim") for text in ("", one_line(heading), "result", "95% interval", "scored", "threshold")]
    cells = [
        (one_line(each.name), one_line(each.result), each.interval, each.counts, each.threshold) for each in judges
    ]
    needed = 3 + sum(max(map(len, column)) + 2 for column in zip(header[1:], *cells, strict=True))
    separator = ", " if needed <= console().width else ",\n"
    lines: list[Sequence[Text | str]] = [
        (Text(judge.mark, STYLES[judge.tone]), *(cell.replace(", ", separator) for cell in row))
        for judge, row in zip(judges, cells, strict=True)
    ]
    print_grid([header, *lines])


def _print_comparison(comparison: ComparisonView) -> None:
    print_grid([[Text(one_line(comparison.heading), "bold")]])
    if differences := comparison.differences:
        header = [Text(text, "dim") for text in ("", "judge", "was → now", "change", "95% interval", "")]
        lines: list[Sequence[Text | str]] = [
            (Text(each.mark, STYLES[each.tone]), *map(one_line, each[1:])) for each in differences
        ]
        print_grid([header, *lines])
    print_grid([(_marked(line), one_line(line.text, 400)) for line in comparison.details(_MOST_NAMES)])
    for caution in comparison.cautions:
        _print_notice(caution)


def _print_notice(text: str) -> None:
    print_grid([(Text("!", "yellow"), Text(one_line(text, 400), "yellow"))], gap=1)


def _marked(line: Line) -> Text:
    return Text.assemble((line.mark, STYLES[line.tone]), f" {one_line(line.subject)}")


def print_grid(rows: Sequence[Sequence[Text | str]], indent: int = 2, gap: int = 2) -> None:
    if not rows:
        return
    grid = Table.grid(padding=(0, gap))
    for _ in rows[0]:
        grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    for segments in console().render_lines(Padding(grid, (0, 0, 0, indent), expand=False), pad=False):
        line = Text.assemble(*((text, style or "") for text, style, _ in segments))
        line.rstrip()
        console().print(line, soft_wrap=True)
