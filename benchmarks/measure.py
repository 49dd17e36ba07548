"""Times a command with everything that it starts."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import yaml

AGENT_EVAL = str(Path(sys.executable).with_name("agent-eval"))
# A credential is set, so that the cost of redaction is counted.
ENV = {"PATH": os.defpath, "SERVICE_TOKEN": "not-a-real-token-0123456789", "MLFLOW_DISABLE_TELEMETRY": "true"}


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    """Of the largest single process."""


class Line(NamedTuple):
    work: str
    measured: str
    target: str
    is_met: bool


def measure(command, cwd, *, env=None, exit_code=0):
    started = time.perf_counter()
    with open(Path(cwd) / "output.log", "w+") as log:
        process = subprocess.Popen(command, cwd=cwd, env=ENV | (env or {}), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            log.seek(0)
            raise SystemExit(f"{command} exited {process.returncode}:\n{log.read()[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def write_suite(folder, *, cases, agent, **config):
    for number in range(cases):
        case = folder / f"cases/case-{number:05}"
        case.mkdir(parents=True)
        (case / "input.yaml").write_text(f"prompt: Write up task {number}\n")
        (case / "annotations.yaml").write_text(f"mentions: task {number}\n")
    (folder / "agent.sh").write_text(agent)
    usual = {
        "name": "bench",
        "runner": {"type": "cli", "command": "sh {config_dir}/agent.sh"},
        "execution": {"arguments": "{prompt}", "parallelism": 4},
        "dataset": {"path": "cases"},
        "outputs": [{"path": "artifacts"}],
    }
    (folder / "eval.yaml").write_text(yaml.safe_dump(usual | config))
