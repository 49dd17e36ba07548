"""Inside a package's container: takes the agent's work through the usual pipeline, and writes the reward."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from agent_eval_core.analysis.reward import Rewarder
from agent_eval_core.backends.base import Job
from agent_eval_core.backends.local import LocalBackend
from agent_eval_core.cli.display import PlainDisplay
from agent_eval_core.conditions import Step
from agent_eval_core.errors import Problems
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.run import open_session
from agent_eval_core.plan import Plan
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.records import Row
from agent_eval_core.shipping.bundle import REPOSITORY
from agent_eval_core.store.manifest import Judging, Pins
from agent_eval_core.workspaces.source import PATH_VARIABLE
from harbor_adapter import homecoming, places
from harbor_adapter.stand_in import Elsewhere
from harbor_adapter.support import COMMAND, kind_of

ORDER = "trial.json"
_UNJUDGED = {"reward": 0.0, "agent_eval_unjudged": 1}


class Order(BaseModel):
    project: str
    config: str
    trial: str
    options: dict[str, Any]
    pins: Pins | None
    links: dict[str, str]
    folders: list[str]
    """Harbor uploads neither links nor empty folders."""


def test_script(number: int, *, is_last: bool) -> str:
    """Only the last step's script comes with the answers, so the others just keep their logs for it."""
    kept = f"{places.step_folder(number)}.logs"
    ending = (
        "exec agent-eval harbor verify"
        if is_last
        else f"echo '{json.dumps(_UNJUDGED)}' >{places.VERIFIER_LOGS}/reward.json"
    )
    lines = [
        "#!/bin/sh",
        "# Nothing that the agent left running or wrote has a say in the reward.",
        places.END_LEFTOVERS,
        f"rm -rf {places.VERIFIER_LOGS}/reward.* {places.VERIFIER_LOGS}/judges.json {kept}",
        "# Harbor adds session files that only root can read. The verifier needs none of them.",
        f"cp -R {places.AGENT_LOGS} {kept} 2>/dev/null",
        "cd /",
        ending,
    ]
    return "\n".join(lines) + "\n"


def verify() -> int:
    """Judge a trial. A package's test script calls this."""
    order, caller = Order.model_validate_json(Path(places.TESTS, ORDER).read_bytes()), PlainDisplay()
    with tempfile.TemporaryDirectory() as folder:
        homecoming.mirror(Path(places.TESTS), suite := Path(folder))
        for place in (order.project, *order.folders, *map(os.path.dirname, order.links)):
            (suite / place).mkdir(parents=True, exist_ok=True)
        for place, target in order.links.items():
            os.symlink(target, suite / place)
        os.chdir(suite / order.project)
        os.environ.update({"AGENT_EVAL_RUNS_DIR": f"{suite}/runs", PATH_VARIABLE: str(suite / REPOSITORY)})
        options = RunOptions(config=Path(order.config), cleanup_policy="always", **order.options)
        with open_session(options, caller, backend=_Afterwards(), pins=order.pins) as session:
            session.open()
            [row] = [row for row in session.execute([order.trial]) if row.case_id == order.trial]
    if not row.is_measured:
        print(f"There is no reward, because the trial was not measured: {row.error}", file=sys.stderr)
        return 3
    _write_reward(row, session.directory.manifest.judging)
    return 0


def _write_reward(row: Row, judging: Judging) -> None:
    reward = Rewarder(judging)(row).value
    values = {name: float(each.value) for name, each in row.verdicts.items() if isinstance(each.value, int | float)}
    rewards = _UNJUDGED if reward is None else {**values, "reward": reward}
    verdicts = {name: each.model_dump(include={"value", "rationale", "error"}) for name, each in row.verdicts.items()}
    files = {
        "judges.json": {"reward": reward, "outcome": row.outcome, "per_judge": verdicts},
        "reward.txt": rewards["reward"],
        "reward.json": rewards,
    }
    for name, content in files.items():
        Path(places.VERIFIER_LOGS, name).write_text(json.dumps(content, indent=2))


class _Afterwards(LocalBackend):
    def check(self, plan: Plan, problems: Problems) -> str:
        return ""

    def execute(self, job: Job) -> None:
        super().execute(replace(job, stage=replace(job.stage, enclosure=_Replay)))


class _Replay(Elsewhere):
    @property
    def agent_version(self) -> str:
        return ""

    def work(self, step: Step, number: int, command: Command, env: Mapping[str, str]) -> Exit:
        own = Path(places.step_folder(number))
        logs, kind = own.with_name(f"{own.name}.logs"), kind_of(step)
        homecoming.mirror(Path(places.WORKSPACE), self.sitting.path)
        homecoming.take_logs(kind, logs, own, command, self.logs)
        if kind != COMMAND or not (logs / os.path.basename(places.STDOUT)).exists():
            return Exit("exited", 0)
        written = logs / os.path.basename(places.EXIT_CODE)
        code = written.read_text(errors="replace").strip() if written.is_file() else ""
        return Exit("exited", int(code)) if code.isdecimal() else Exit("timed_out")

    def check(self, command: Command, env: Mapping[str, str]) -> Exit:
        return self.warden.run(command._replace(cwd=places.WORKSPACE, env={**command.env, "PWD": places.WORKSPACE}))
