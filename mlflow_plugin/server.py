"""Runs MLflow's own server on loopback."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

from agent_eval_core.processes.service import Service

_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # nine more processes, for features that runs do not use
}


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with suppress(OSError, OverflowError):
            probe.bind(("127.0.0.1", preferred))
            return int(probe.getsockname()[1])
    return free_port()


def mlflow_server(store: str, folder: str, port: int, flags: Sequence[str] = (), **variables: str) -> Service:
    """Its log and its artifacts go into `folder`."""
    inherited = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    address = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    return Service(
        "MLflow",
        [sys.executable, "-m", "mlflow", "server", *address, "--artifacts-destination", f"{folder}/artifacts", *flags],
        env={**_QUIET, **inherited, "MLFLOW_BACKEND_STORE_URI": store, **variables},
        log=f"{folder}/server.log",
        url=f"http://127.0.0.1:{port}",
        health="/health",
    )
