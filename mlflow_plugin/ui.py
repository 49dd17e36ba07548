"""`agent-eval ui`."""

import os
import webbrowser
from contextlib import suppress

from agent_eval_core.config.load import load_config
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import Problems, UsageError
from mlflow_plugin import location
from mlflow_plugin.server import free_port, mlflow_server


def open_ui(page: str, port: int, *, opens_browser: bool) -> int:
    settings = Mlflow()
    with suppress(UsageError):
        settings = load_config(None, Problems()).config.mlflow or settings
    uri, folder = location.tracking_uri(settings), location.embedded_folder()
    if location.is_server(uri):
        _show(location.link(uri, page), opens_browser=opens_browser)
        return 0
    if uri == location.embedded_uri() and not (folder / "mlflow.db").exists():
        raise UsageError(
            "no run was tracked here yet; add an mlflow block to the config, or use: agent-eval mlflow sync RUN"
        )
    os.makedirs(folder, exist_ok=True)
    with mlflow_server(uri, str(folder), free_port(port)) as server:
        _show(location.link(server.url, page), opens_browser=opens_browser)
        print("Press Ctrl-C to stop it.", flush=True)
        server.wait()
    return 0


def _show(url: str, *, opens_browser: bool) -> None:
    print(f"MLflow is at {url}", flush=True)
    if opens_browser:
        webbrowser.open(url)
