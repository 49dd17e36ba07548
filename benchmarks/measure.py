"""Times a command with everything that it starts."""

import os
import statistics
import subprocess
import sys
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


# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
TIMER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command, cwd, *, env=None, exit_code=0):
    with open(Path(cwd) / "output.log", "w+") as log:
        timed = [sys.executable, "-c", TIMER, *command]
        ended = subprocess.run(timed, cwd=cwd, env=ENV | (env or {}), stdout=subprocess.PIPE, stderr=log, check=False)
        if ended.returncode != exit_code:
            log.seek(0)
            raise SystemExit(f"{command} exited {ended.returncode}:\n{log.read()[-3000:]}")
    wall, cpu, peak = map(float, ended.stdout.split())
    return Cost(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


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
