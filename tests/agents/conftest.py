import itertools
import json
import os
import shlex
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from agent_eval_core.agents.base import AgentSetup, Invocation, Logs
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.config.runner import Permissions, Runner
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import AgentResult


@dataclass
class Call:
    """An invocation of a stand-in program: what it was given, and what was made of its output."""

    result: AgentResult
    logs: Logs
    workspace: Path

    @property
    def events(self):
        return list(read_objects(self.logs.events))

    @property
    def arguments(self):
        return (self.workspace / "arguments").read_text().split("\0")[:-1]

    def option(self, flag):
        return self.arguments[self.arguments.index(flag) + 1]

    @property
    def env(self):
        return json.loads((self.workspace / "env").read_text())

    @property
    def prompt(self):
        return (self.workspace / "prompt").read_text()


class Bench:
    """A project, a home and a PATH on which the agents' programs are shell scripts."""

    def __init__(self, folder, warden):
        self.folder, self._warden, self._numbers = folder, warden, itertools.count()
        self.root, self.home, self.bin = folder / "project", folder / "home", folder / "bin"
        for made in (self.root, self.home, self.bin):
            made.mkdir()

    def write(self, files, under=None):
        for name, content in files.items():
            path = (under or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def agent(self, kind, runner=(), permissions=(), plugins=(), **setup):
        defaults = {"model": "some-model", "timeout": 60, "max_budget_usd": 100.0}
        return kind(
            AgentSetup(
                runner=Runner(**dict(runner)),
                permissions=Permissions(**dict(permissions)),
                project_root=self.root,
                config_dir=self.root,
                plugin_dirs=tuple(self.root / plugin for plugin in plugins),
                **defaults | setup,
            )
        )

    def install(self, program, script):
        (self.bin / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / program).chmod(0o755)

    def run(self, agent, stdout=(), then="", text="Say hello.", env=None):
        """The program prints `stdout`, bytes or a list of objects, and goes on with the shell code in `then`."""
        folder = self.folder / f"trial-{next(self._numbers)}"
        workspace, logs = folder / "workspace", Logs(folder / "logs")
        workspace.mkdir(parents=True)
        logs.folder.mkdir()
        printed = stdout if isinstance(stdout, bytes) else "".join(f"{json.dumps(x)}\n" for x in stdout).encode()
        (folder / "printed").write_bytes(printed)
        save_env = shlex.join([sys.executable, "-S", "-c", "import json, os; print(json.dumps(dict(os.environ)))"])
        record = f'printf "%s\\0" "$@" > arguments; cat > prompt; {save_env} > env'
        self.install(agent.program, f"{record}\ncat ../printed\n{then}")
        call = Invocation(text=text, fields={}, env=env or {}, workspace=workspace, logs=logs, warden=self._warden)
        return Call(agent.run(call), logs, workspace)


@pytest.fixture(scope="module")
def warden():
    warden = Warden(threading.Event())
    yield warden
    warden.close()


@pytest.fixture
def bench(tmp_path, warden, monkeypatch):
    bench = Bench(tmp_path.resolve(), warden)
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST", "LD_LIBRARY_PATH"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(bench.home))
    monkeypatch.setenv("PATH", f"{bench.bin}:{os.defpath}")
    return bench
