"""The work of `many_cases` on inspect-ai and promptfoo, which `make bench` installs."""

import json
import os
import shutil
from pathlib import Path

import yaml

from agent_eval_core.api import load_run
from benchmarks.measure import AGENT_EVAL, Line, measure
from benchmarks.pipeline import CHECKS, write_checked_suite

INSTALLED = Path(__file__).parent.parent / ".peers"
INSPECT, PROMPTFOO = INSTALLED / "python/bin/inspect", INSTALLED / "node_modules/.bin/promptfoo"
QUIET = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}


def peers(folder, cases=1000):
    write_checked_suite(folder, cases)
    _write_peer_suites(folder)
    costs = {}
    for name, run in {"agent-eval": _agent_eval, "inspect-ai": _inspect, "promptfoo": _promptfoo}.items():
        costs[name], passes = run(folder)
        if passes != cases * len(CHECKS):
            raise SystemExit(f"{name} passed {passes:,} of {cases * len(CHECKS):,} checks")
    listed = "; ".join(
        f"{name} {cost.cpu:.1f} CPU s, {cost.wall:.1f} s wall, {cost.peak_mb:.0f} MB" for name, cost in costs.items()
    )
    share = costs.pop("agent-eval").cpu / min(cost.cpu for cost in costs.values())
    work = f"{cases:,} cases, against other tools"
    yield Line(work, f"{share:.2f}x: {listed}", "0.5x the CPU of the faster", share <= 0.5)


def _write_peer_suites(folder):
    """Each peer gets the cases in one file, as its users would give them."""
    shutil.copytree(Path(__file__).with_name("peer_suites"), folder, dirs_exist_ok=True)
    cases = [
        {"id": case.name, **yaml.safe_load("".join(file.read_text() for file in case.iterdir()))}
        for case in sorted((folder / "cases").iterdir())
    ]
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
    (folder / "tests.jsonl").write_text("".join(f"{json.dumps({'vars': case})}\n" for case in cases))
    (folder / "home").mkdir()


def _offline(folder, program, arguments):
    env = {"HOME": str(folder / "home"), "PATH": f"{INSTALLED}/node/bin:{os.defpath}", **QUIET}
    return measure(["unshare", "--map-root-user", "--net", program, *arguments.split()], folder, env=env)


def _agent_eval(folder):
    """Like the next two, gives the cost and the number of passed checks in the stored results."""
    cost = _offline(folder, AGENT_EVAL, "run --run-id it")
    rows = load_run(folder / "eval/runs/bench/it").rows
    return cost, sum(verdict.value is True for row in rows for verdict in row.verdicts.values())


def _inspect(folder):
    flags = "--model none --max-samples 4 --max-subprocesses 4 --display none --no-log-realtime"
    cost = _offline(folder, INSPECT, f"eval inspect_task.py {flags}")
    [log] = (folder / "logs").glob("*.eval")
    _offline(folder, INSPECT, f"log convert logs/{log.name} --to json --output-dir read")
    samples = json.loads((folder / f"read/{log.stem}.json").read_text())["samples"]
    return cost, sum(score["value"] == "C" for sample in samples for score in sample["scores"].values())


def _promptfoo(folder):
    _offline(folder, PROMPTFOO, "list evals")  # its database is set up only once, so that is not timed
    cost = _offline(folder, PROMPTFOO, "eval --max-concurrency 4 --no-cache --no-table --no-progress-bar")
    _offline(folder, PROMPTFOO, "export eval latest --output read.json")
    results = json.loads((folder / "read.json").read_text())["results"]["results"]
    return cost, sum(check["pass"] for result in results for check in result["gradingResult"]["componentResults"])
