"""The real EvalHub in local mode, with an MLflow server. Jobs run as processes of this machine."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from agent_eval_core.errors import UsageError
from agent_eval_core.processes.service import Service
from evalhub_adapter.provider import definition
from mlflow_plugin.server import free_port, mlflow_server


@contextmanager
def local_platform(folder: Path, port: int = 0, mlflow_port: int = 0) -> Iterator[tuple[Service, Service]]:
    _program()
    mlflow = mlflow_server(f"sqlite:///{folder}/mlflow.db", str(folder), free_port(mlflow_port))
    with mlflow, hub_server(folder, free_port(port), {**os.environ, "MLFLOW_TRACKING_URI": mlflow.url}) as hub:
        yield hub, mlflow


def hub_server(folder: Path, port: int, env: dict[str, str]) -> Service:
    """Its jobs inherit `env`."""
    config = {
        "service": {"port": port, "host": "127.0.0.1", "termination_file": f"{folder}/termination.log"},
        "database": {"driver": "sqlite", "url": f"file:{folder}/evalhub.db"},
        "env_mappings": {"MLFLOW_TRACKING_URI": "mlflow.tracking_uri"},
    }
    (folder / "providers").mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "providers/agent-eval.yaml").write_text(definition(local=True))
    command = [_program(), "-local", "-configdir", str(folder)]
    return Service(
        "EvalHub",
        command,
        env=env,
        log=f"{folder}/evalhub.log",
        url=f"http://127.0.0.1:{port}",
        health="/api/v1/health",
    )


def _program() -> str:
    if program := shutil.which("eval-hub", path=sysconfig.get_path("scripts")) or shutil.which("eval-hub"):
        return program
    raise UsageError("EvalHub is not installed; add it with: pip install eval-hub-server")
