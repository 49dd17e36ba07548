"""`report` and `show`. Both exit 0 whatever the run's verdict."""

from typing import Annotated

from cyclopts import Parameter

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli import terminal
from agent_eval_core.cli.flags import AsJson, Run
from agent_eval_core.cli.output import print_json
from agent_eval_core.errors import UsageError, did_you_mean, short_path
from agent_eval_core.pipeline.finish import write_reports
from agent_eval_core.reports.summary import summary
from agent_eval_core.store import layout
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run
from agent_eval_core.store.run_directory import RunDirectory


def report(run: Run, /, *, json: AsJson = False) -> None:
    directory = RunDirectory(find_run(run))
    with directory.locked():
        write_reports(directory, Results.of(directory))
    paths = [short_path(directory.path / name) for name in (layout.HTML_REPORT, layout.MARKDOWN_REPORT)]
    if json:
        print_json(paths)
    else:
        print("\n".join(paths))


def show(
    run: Run,
    case: Annotated[str | None, Parameter(help="A case, or one of its trials.")] = None,
    /,
    *,
    json: AsJson = False,
) -> None:
    directory = open_run(find_run(run))
    results = Results.of(directory)
    rows = [row for row in results.rows if case in (row.case_id, row.task_id)]
    if case and not rows:
        raise UsageError(f"the run has no case {case!r}{did_you_mean(case, {row.task_id for row in results.rows})}")
    if json:
        print_json([directory.flat(row) | row.model_dump(mode="json") for row in rows] if case else summary(results))
    elif not case:
        terminal.print_run(results)
    else:
        for row in rows:
            terminal.print_trial(results, row)
