"""`agent-eval mlflow` and `agent-eval ui`. `--help` imports this module, so it only names the commands."""

from cyclopts import App

app = App(help="Exchange runs, datasets and reviews with MLflow.")
for _name, _summary in {
    "sync": "Send a stored run, or bring it up to date.",
    "sync-dataset": "Mirror the cases into an MLflow evaluation dataset.",
    "push-feedback": "Send a run's review.yaml.",
    "pull-feedback": "Bring the annotations made in MLflow into a run's review.yaml.",
    "fetch": "Restore a run directory from MLflow.",
}.items():
    app.command(f"mlflow_plugin.actions:{_name.replace('-', '_')}", name=_name, help=_summary)


def ui(page: str = "", /, *, port: int = 5000, no_browser: bool = False) -> int:
    """Open MLflow on the tracking store.

    Parameters
    ----------
    page
        The page to open, as `run` prints it.
    port
        On loopback. If it is taken, a free one is used.
    no_browser
        Only print the address.
    """
    from mlflow_plugin.ui import open_ui

    return open_ui(page, port, opens_browser=not no_browser)
