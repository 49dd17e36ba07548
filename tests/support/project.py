"""A throwaway project with an eval in it, driven through the real command."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

COMMAND = str(Path(sys.executable).with_name("agent-eval"))
ECHO_AGENT = 'printf %s "$1" > output/answer.txt'
RIGHT = {"name": "right", "check": "return outputs['output_content'] == outputs['annotations']['answer'], 'compared'"}


class Run:
    """A finished command, and the run directory that it worked on."""

    def __init__(self, exit_code, stdout, stderr, folder):
        self.exit_code, self.stdout, self.stderr, self.folder = exit_code, stdout, stderr, folder
        self.output = stdout + stderr
        assert "Traceback" not in self.output, self.output

    def __repr__(self):
        return f"exit {self.exit_code}\n{self.output}"

    def read(self, name):
        assert self.folder, self
        return (self.folder / name).read_text()

    @property
    def summary(self):
        return yaml.safe_load(self.read("summary.yaml"))

    @property
    def rows(self):
        """By trial id."""
        rows = map(json.loads, self.read("results.jsonl").rstrip("\n").split("\n"))
        return {row["case_id"]: row for row in rows}

    @property
    def row(self):
        return next(iter(self.rows.values()))

    def verdict(self, judge):
        """In the first trial."""
        return self.row["verdicts"][judge]

    def values(self, judge):
        return {name: row["verdicts"].get(judge, {}).get("value") for name, row in self.rows.items()}

    @property
    def stored(self):
        """The name and content of every file in the run directory."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return "\n".join(f"{path}\n{path.read_text(errors='replace')}" for path in files)


class Project:
    """It starts with cases `a` and `b`, an agent that writes its argument to a file, and the check `right`.

    The agent is `agent.sh`. It gets the case's `word` as $1, and each call is logged in `calls`.
    """

    def __init__(self, folder):
        self.root, self.temporary, self._calls = folder / "project", folder / "tmp", folder / "calls"
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([str(Path(COMMAND).parent), os.defpath]),
            "HOME": str(folder / "home"),
            "TMPDIR": str(self.temporary),
            "MLFLOW_DISABLE_TELEMETRY": "true",
        }
        self.config = {
            "name": "demo",
            "runner": {"type": "cli", "command": "sh {config_dir}/agent.sh {args}"},
            "execution": {"arguments": "{word}", "timeout": 60},
            "dataset": {"path": "cases"},
            "outputs": [{"path": "output"}],
            "judges": [RIGHT],
        }
        self.configure()
        self.agent(ECHO_AGENT)
        self.cases("a", "b")

    def write(self, files):
        """Mappings and lists are written as YAML."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = yaml.safe_dump(content, sort_keys=False) if isinstance(content, dict | list) else content
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def configure(self, **blocks):
        """A mapping is merged over the block of that name; anything else replaces it."""
        for name, block in blocks.items():
            self.config[name] = self.config.get(name, {}) | block if isinstance(block, dict) else block
        self.write({"eval.yaml": self.config})

    def agent(self, script):
        self.write({"agent.sh": f'basename "$PWD" >> {self._calls}\n{script}\n'})

    def cases(self, *names):
        """Replaces the dataset. Each case's `word` and `answer` is its name."""
        subprocess.run(["rm", "-rf", self.root / "cases"], check=True)
        for name in names:
            self.write({f"cases/{name}/input.yaml": {"word": name}, f"cases/{name}/annotations.yaml": {"answer": name}})

    def checks(self, **sources):
        self.configure(judges=[{"name": name, "check": source} for name, source in sources.items()])

    @property
    def calls(self):
        """The case of each call of the agent so far."""
        return self._calls.read_text().split() if self._calls.exists() else []

    def start(self, *arguments, command=(COMMAND,), **popen):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.root, "env": self.env, "text": True, **streams, **popen}
        return subprocess.Popen([*command, *map(str, arguments)], **options)

    def wait(self, process):
        try:
            stdout, stderr = process.communicate(timeout=240)
        finally:
            process.kill()
        folders = ("eval/runs/*", ".context-eval/runs")
        manifests = (path for folder in folders for path in self.root.glob(f"{folder}/[!.]*/run_manifest.json"))
        newest = max(manifests, key=lambda path: path.parent.stat().st_mtime_ns, default=None)
        return Run(process.returncode, stdout or "", stderr or "", newest and newest.parent)

    def call(self, *arguments, **popen):
        return self.wait(self.start(*arguments, **popen))

    def run(self, *flags, **blocks):
        if blocks:
            self.configure(**blocks)
        return self.call("run", *flags)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found
