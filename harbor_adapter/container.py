"""One trial's container: Harbor's environment, started from the trial's task package."""

import asyncio
import json
import re
import shlex
import tarfile
import tempfile
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.conditions import Step
from agent_eval_core.interception.guard_main import ANSWERED, ASKED
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.plan import Plan
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.processes.warden import Warden
from agent_eval_core.text import one_line
from agent_eval_core.turns import out_of_turn
from harbor_adapter import agents, homecoming, places, task_files
from harbor_adapter.engines import Engine
from harbor_adapter.launch import Launch, portable
from harbor_adapter.stand_in import Elsewhere

_POLL_SECONDS = 0.05
_START_SECONDS = 900
_TRANSFER_SECONDS = 900
_STOP_SECONDS = 60
_IN, _OUT = "/tmp/agent-eval-in.tar", "/tmp/agent-eval-out.tar"
_CHECK_LOGS = (f"{places.OURS}/check.stdout", f"{places.OURS}/check.stderr")


class Container(Elsewhere):
    """It starts with the first command, when hooks have filled the workspace. No answer or judge ever enters it."""

    def __init__(self, engine: Engine, plan: Plan, sitting: Sitting, warden: Warden, logs: Logs) -> None:
        super().__init__(sitting, warden, logs)
        self._engine, self._plan = engine, plan
        self._loop = asyncio.Runner()
        self._folder = Path(tempfile.mkdtemp(dir=logs.folder.parent))
        self._environment: BaseEnvironment | None = None

    @property
    def agent_version(self) -> str:
        return f"in {self._engine.image}"

    def work(self, step: Step, number: int, command: Command, env: Mapping[str, str]) -> Exit:
        launch = Launch.of(step, number, command, self.logs, env)
        return self._wait_for(self._work(step, launch, command))

    def check(self, command: Command, env: Mapping[str, str]) -> Exit:
        return self._wait_for(self._check(command, env))

    def close(self) -> None:
        try:
            if self._environment:
                stopping = asyncio.wait_for(self._engine.remove(self._environment), _STOP_SECONDS)
                with suppress(Exception):  # the engine's sweep at the end of the run gets it
                    out_of_turn(lambda: self._loop.run(stopping))
        finally:
            self._loop.close()
            trees.remove(self._folder)

    def _wait_for(self, work: Coroutine[Any, Any, Exit]) -> Exit:
        async def until_interrupted() -> Exit:
            task = asyncio.ensure_future(work)
            while not (task.done() or self.warden.interrupt.is_set()):
                await asyncio.wait([task], timeout=_POLL_SECONDS)
            if self.warden.interrupt.is_set():  # Ctrl-C also reaches the engine's own commands
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
                return Exit("interrupted")
            return task.result()

        try:
            return out_of_turn(lambda: self._loop.run(until_interrupted()))
        except Exception as error:  # whatever the engine does wrong, it is not the agent's failure
            return Exit("not_started", error=f"its container failed: {self._engine.explain(error)}")

    async def _work(self, step: Step, launch: Launch, command: Command) -> Exit:
        environment = await asyncio.wait_for(self._ready(launch), _START_SECONDS)
        agent = agents.agent_for(launch, step.agent.setup, self._folder / "trial/agent")
        with environment.scoped_exec_env(launch.env):
            await asyncio.wait_for(agent.setup(environment), _START_SECONDS)
            takes_questions = "--permission-prompt-tool" in launch.arguments
            relay = asyncio.ensure_future(self._relay_questions(f"{launch.folder}/guard")) if takes_questions else None
            try:
                exit = await _timed(
                    lambda: agents.run(agent, launch.prompt, environment, Path(command.stderr)), command.timeout
                )
            finally:
                if relay:
                    relay.cancel()
        left = await self._fetch(places.WORKSPACE, places.AGENT_LOGS, launch.folder)
        homecoming.mirror(left / places.WORKSPACE[1:], self.sitting.path)
        homecoming.take_logs(launch.kind, left / places.AGENT_LOGS[1:], left / launch.folder[1:], command, self.logs)
        return exit

    async def _check(self, command: Command, given: Mapping[str, str]) -> Exit:
        environment = self._environment
        assert environment
        script = f"mkdir -p {places.OURS}; {shlex.join(command.argv)} </dev/null >{_CHECK_LOGS[0]} 2>{_CHECK_LOGS[1]}"

        async def run() -> int:
            return int((await environment.exec(script, env=portable({}, given))).return_code)

        exit = await _timed(run, command.timeout)
        left = await self._fetch(*_CHECK_LOGS)
        for place, log in zip(_CHECK_LOGS, (command.stdout, command.stderr), strict=True):
            (left / place[1:]).replace(log)
        return exit

    async def _ready(self, launch: Launch) -> BaseEnvironment:
        if environment := self._environment:
            with tarfile.open(self._folder / "in.tar", "w") as tar:
                task_files.add_files(tar, launch.files)
            await environment.upload_file(self._folder / "in.tar", _IN)
            await self._shell(f"find {places.AGENT_LOGS} -mindepth 1 -delete; tar -xmf {_IN} -C / --no-same-owner")
            return environment
        package = self._folder / "task"
        task_files.write_environment(package, self._plan, self.sitting, launch.files)
        config = task_files.task_config(self._plan, self.sitting.subject, self._engine.image)
        self._environment = environment = self._engine.environment(package, config, self._folder / "trial")
        await environment.start(force_build=False)
        await self._shell(config["environment"]["healthcheck"]["command"])
        return environment

    async def _fetch(self, *wanted: str) -> Path:
        """Nothing that the agent started goes on after it."""
        assert self._environment
        names = " ".join(place[1:] for place in wanted)
        options = f"--hard-dereference --ignore-failed-read --anchored --exclude={places.WORKSPACE[1:]}/.git"
        archive, left = self._folder / "out.tar", self._folder / "left"
        async with asyncio.timeout(_TRANSFER_SECONDS):
            await self._shell(f"{places.END_LEFTOVERS}; rm -rf {_OUT}; tar -cf {_OUT} -C / {options} {names}")
            trees.remove(archive)
            await self._environment.download_file(_OUT, archive)
        if not trees.is_direct(self._folder, archive.name):
            raise OSError("a link came back in place of its files")
        trees.remove(left)
        homecoming.unpack(archive, left)
        return left

    async def _relay_questions(self, guard: str) -> None:
        """The guard leaves each question in a file, and the desk that answers it is on this machine."""
        waiting = f'until set -- {guard}/*{ASKED}; [ -e "$1" ]; do sleep 0.1; done; echo "$1"; cat "$1"; rm "$1"'
        while True:
            if not (asked := re.search(rf"/(\w+){re.escape(ASKED)}\s+(\[.*\])", await self._shell(waiting))):
                return
            here = self.logs.folder / "guard" / asked[1]
            here.with_suffix(".part").write_text(asked[2], encoding="utf-8")
            here.with_suffix(".part").replace(here.with_suffix(ASKED))
            while not (answered := here.with_suffix(ANSWERED)).exists():
                await asyncio.sleep(_POLL_SECONDS)
            answer, there = shlex.quote(json.dumps(json.loads(answered.read_bytes()))), f"{guard}/{asked[1]}"
            await self._shell(f"printf %s {answer} >{there}.part && mv {there}.part {there}{ANSWERED}")

    async def _shell(self, script: str) -> str:
        assert self._environment
        ended = await self._environment.exec(script, cwd="/")
        if ended.return_code:
            raise OSError(
                one_line(f"{ended.stderr or ''} {ended.stdout or ''}", 400) or f"exit code {ended.return_code}"
            )
        return str(ended.stdout or "")


async def _timed(run: Callable[[], Awaitable[int]], seconds: float) -> Exit:
    started = time.monotonic()
    try:
        return Exit("exited", await asyncio.wait_for(run(), min(seconds, 1e9)), time.monotonic() - started)
    except TimeoutError:
        return Exit("timed_out", None, time.monotonic() - started)
