"""`compare`. It exits 0 whatever it finds."""

from typing import Annotated

from cyclopts import Parameter

from agent_eval_core.analysis.across_runs import changes_across, experiment_across
from agent_eval_core.analysis.results import Results
from agent_eval_core.cli import terminal
from agent_eval_core.cli.flags import AsJson, Run
from agent_eval_core.cli.output import print_json
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.reports.experiment_data import experiment_data
from agent_eval_core.reports.experiment_view import ExperimentView
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run


def compare(
    run: Run, /, *others: Annotated[str, Parameter(help="More runs, to compare with it.")], json: AsJson = False
) -> None:
    paths = [find_run(each) for each in (run, *others)]
    if repeated := [path for path in paths if paths.count(path) > 1]:
        raise UsageError(f"{short_path(repeated[0])} is named twice")
    runs = [Results.of(open_run(path)) for path in paths]
    cut = {name: bounds for each in runs for name, bounds in each.rewarder.cut(each.rows).items()}
    view = ExperimentView(experiment_across(runs), changes_across(runs), cut)
    if json:
        print_json(experiment_data(view, with_cases=True))
    else:
        terminal.print_experiment(view, view.tables)
