"""Every operation at a usual size and at ten times that."""

import os
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

from benchmarks import workloads
from benchmarks.measure import AGENT_EVAL, Line, measure
from benchmarks.pipeline import write_checked_suite
from tests.support.container_server import ContainerServer
from tests.support.mlflow_server import real_server

MOST_GROWTH = 12


class Operation(NamedTuple):
    name: str
    command: list[str]
    prepare: Callable = lambda folder: None


def cli(arguments, *prepare, name=None):
    return Operation(name or f"`{arguments}`", [AGENT_EVAL, *shlex.split(arguments)], *prepare)


def api(function, code):
    return Operation(f"`{function}()`", [sys.executable, "-c", f"from agent_eval_core.api import *; {code}"])


RUN = cli("run --run-id it", name="`run`")
REPORT = cli("report it", name="`report`")
COMPARE = cli("compare it", name="`compare`")
BUNDLE = cli("run --runner evalhub --dry-run", name="Bundling")
ATIF = cli("export it --format atif --output atif", name="`export` as atif")
ON_A_PLAIN_RUN = [
    cli("validate"),
    RUN,
    cli("score it", name="`score`"),
    cli("run --resume --run-id it", workloads.lose_a_tenth, name="`--resume` of a tenth"),
    REPORT,
    cli("show it", name="`show`"),
    *(cli(f"export it --format {kind}", name=f"`export` as {kind}") for kind in ("csv", "json", "junit")),
    api("run_suite", "assert run_suite(run_id='again').exit_code == 0"),
    api("load_run", "assert load_run('it').gate.verdict == 'pass'"),
    cli("compare it again", name="`compare` of two runs"),
    BUNDLE,
]
WITH_MLFLOW = [
    cli("run --run-id it --no-mlflow", name="`run`"),
    cli("mlflow sync-dataset"),
    cli("mlflow sync it", name="`mlflow sync`"),
    cli("mlflow push-feedback it", workloads.review_all, name="`mlflow push-feedback`"),
    cli("mlflow pull-feedback it", name="`mlflow pull-feedback`"),
    cli("mlflow fetch it", workloads.delete_run, name="`mlflow fetch`"),
]
# What is counted, its usual number, the suite, and the operations, which take turns in one folder.
TABLE = [
    ("cases", 100, write_checked_suite, ON_A_PLAIN_RUN),
    ("cases x 3 conditions x 2 trials", 10, workloads.conditions, [RUN, COMPARE]),
    ("cases in a batch", 100, workloads.batch, [RUN]),
    ("steps in each of 10 cases", 5, workloads.steps, [RUN]),
    ("files in a repository, 12 trials", 500, workloads.repository, [RUN]),
    ("files in a skill, 10 cases", 300, workloads.skill_folder, [RUN, BUNDLE]),
    ("small outputs from each of 4 cases", 300, workloads.small_outputs, [RUN]),
    ("MB of output from each of 2 cases", 5, workloads.huge_outputs, [RUN]),
    ("claude-code cases", 20, workloads.claude_cases, [RUN]),
    ("codex cases", 20, workloads.codex_cases, [RUN]),
    ("responses-api cases", 5, workloads.hosted_cases, [RUN]),
    ("tool calls in each of 2 claude-code cases", 1000, workloads.claude_calls, [RUN, REPORT, ATIF]),
    ("tool calls in each of 2 codex cases", 1000, workloads.codex_calls, [RUN]),
    ("cases to package", 20, workloads.packaged_cases, [cli("harbor tasks --output tasks", name="`harbor tasks`")]),
    ("cases to track", 20, workloads.tracked_cases, WITH_MLFLOW),
]


def growth(folder):
    with real_server(folder / "mlflow") as mlflow, ContainerServer(folder / "containers") as hosted:
        env = {"MLFLOW_TRACKING_URI": mlflow.url, "OPENAI_BASE_URL": hosted.url}
        for unit, usual, write, operations in TABLE:
            places = [folder / f"{write.__name__}-{size}" for size in (usual, 10 * usual)]
            for place, size in zip(places, (usual, 10 * usual), strict=True):
                write(place, size)
            for operation in operations:
                small, large = (_cost(operation, place, env) for place in places)
                yield _line(f"{operation.name}: {usual:,} and {10 * usual:,} {unit}", small, large)


def _cost(operation, folder, env):
    operation.prepare(folder)
    (home := folder.with_name("home")).mkdir(exist_ok=True)
    return measure(operation.command, folder, env=env | {"HOME": str(home), "PATH": f"{folder}/bin:{os.defpath}"})


def _line(work, small, large):
    ratio = large.cpu / small.cpu
    figures = (
        f"{ratio:.1f}x: {small.cpu:.1f} and {large.cpu:.1f} CPU s; {small.wall:.1f} and {large.wall:.1f} s wall; "
        f"{small.peak_mb:.0f} and {large.peak_mb:.0f} MB"
    )
    return Line(work, figures, f"{MOST_GROWTH}x the CPU", ratio <= MOST_GROWTH)
