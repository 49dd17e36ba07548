"""Where things are inside a container, and how this machine's paths become those."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from agent_eval_core.agents.base import AgentSetup
from agent_eval_core.interception import guard_main

WORKSPACE = "/workspace"
AGENT_LOGS = "/logs/agent"
VERIFIER_LOGS = "/logs/verifier"
TESTS = "/tests"
OURS = "/tmp/agent-eval"
PROJECT = f"{OURS}/project"
GUARD = f"{OURS}/guard_main.py"
STDOUT, STDERR, EXIT_CODE = (f"{AGENT_LOGS}/{name}" for name in ("cli.txt", "cli.stderr", "cli.exit"))

END_LEFTOVERS = (
    'for p in /proc/[0-9]*; do case "${p#/proc/}:$(tr -d "\\000" < $p/cmdline)" in '
    '1:*|$$:*|$PPID:*|*:sleepinfinity) ;; *) kill -9 "${p#/proc/}";; esac; done 2>/dev/null'
)
"""Shell code that kills all but the process that keeps the container alive."""


def step_folder(number: int) -> str:
    """It stands for the driver's private folder during that step, from 1."""
    return f"{OURS}/step-{number}"


def project_place(path: Path, setup: AgentSetup) -> str:
    is_inside = path.is_relative_to(setup.project_root)
    return str(
        Path(PROJECT, path.relative_to(setup.project_root))
        if is_inside
        else Path(OURS, "config", path.relative_to(setup.config_dir))
    )


def translator(setup: AgentSetup, workspace: Path, logs: Path, number: int) -> Callable[[str], str]:
    places = {
        **{str(folder): project_place(folder, setup) for folder in (setup.config_dir, setup.project_root)},
        str(workspace): WORKSPACE,
        str(logs): step_folder(number),
        guard_main.__file__: GUARD,
        f"{sys.executable} -I": "python3 -I",
    }
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(places, key=len, reverse=True)))})(?![\w.-])")
    return lambda text: pattern.sub(lambda match: places[match[0]], text)
