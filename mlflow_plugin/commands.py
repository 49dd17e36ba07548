"""`agent-eval mlflow`. `--help` imports this module, so the commands import what they need themselves."""

from cyclopts import App

from agent_eval_core.cli.flags import Run

app = App(help="Send runs to MLflow.")


@app.command
def sync(run: Run, /) -> int:
    """Send a stored run, or bring it up to date."""
    from agent_eval_core.analysis.results import Results
    from agent_eval_core.cli.output import print_problems
    from agent_eval_core.cli.terminal import print_links
    from agent_eval_core.errors import Problem
    from agent_eval_core.pipeline.finish import EXIT_NOT_TRACKED
    from agent_eval_core.store.location import find_run
    from agent_eval_core.store.run_directory import RunDirectory
    from mlflow_plugin.tracker import MlflowTracker

    tracked = MlflowTracker().send(Results.of(RunDirectory(find_run(run))))
    print_links(tracked.links.items())
    print_problems([Problem(tracked.error)] if tracked.error else [])
    return EXIT_NOT_TRACKED if tracked.error else 0
