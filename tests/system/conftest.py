"""Runs `agent-eval` with the real agent programs, a scripted model, and nothing of this machine's user."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.model_server import ModelServer, Reply, ToolCall, call

PROGRAMS = Path(__file__).parent / "agents/node_modules/.bin"


class Run:
    def __init__(self, process, folder):
        self.exit_code, self.output, self.folder = process.returncode, process.stdout, folder

    @property
    def rows(self):
        assert self.folder, self.output
        return [json.loads(line) for line in (self.folder / "results.jsonl").read_bytes().splitlines()]

    @property
    def row(self):
        return self.rows[0]

    @property
    def case_folder(self):
        return self.folder / "cases" / self.row["case_id"]

    @property
    def events(self):
        return json.loads((self.case_folder / "events.json").read_bytes())

    @property
    def stored(self):
        return "".join(path.read_text(errors="replace") for path in self.folder.rglob("*") if path.is_file())


class Rig:
    """A project with one case and one skill, `greet`, and a user who has an API key for the scripted model."""

    key = "dummy-key-0123456789"
    config: dict

    def __init__(self, folder, model):
        self.model = model
        self.root, self.home, self.temporary = folder / "project", folder / "home", folder / "tmp"
        for made in (self.root, self.home, self.temporary):
            made.mkdir()
        path = os.pathsep.join([str(PROGRAMS), str(Path(shutil.which("node")).parent), os.defpath])
        self.env = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(self.temporary), **self.login()}
        self.write({"cases/ada/input.yaml": "name: Ada", "cases/ada/annotations.yaml": "greeting: Hello, Ada"})
        self.write({".claude/skills/greet/SKILL.md": self.skill("greet", "GREETING-RULES")})

    @staticmethod
    def skill(name, body):
        return f"---\nname: {name}\ndescription: The {name} skill.\n---\n{body}\n"

    def write(self, files, under=None):
        for name, content in files.items():
            path = (under or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, script=("Done.",), **blocks):
        """Each of `blocks` is merged over that block of the usual config."""
        config = {
            "name": "greet",
            "execution": {"skill": "greet", "arguments": "{name}", "timeout": 120},
            "dataset": {"path": "cases"},
            "outputs": [{"path": "output"}],
            "judges": [{"name": "ran", "check": "return True, ''"}],
            **self.config,
        }
        for name, block in blocks.items():
            config[name] = config.get(name, {}) | block if isinstance(block, dict) else block
        self.write({"eval.yaml": yaml.safe_dump(config)})
        return self.run_project(script)

    def run_project(self, script, *flags):
        self.model.script = script
        command = [Path(sys.executable).with_name("agent-eval"), "run", *flags]
        process = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        return Run(process, max(self.root.glob("eval/runs/*/*/"), key=os.path.getmtime, default=None))

    @property
    def sent(self):
        """Everything that reached the model."""
        return "\n".join(request.text for request in self.model.requests)

    @property
    def tokens(self):
        return {"cache_create": 0, **self.model.tokens}


class ClaudeRig(Rig):
    @property
    def config(self):
        permissions = {"allow": ["Bash", "Read", "Edit", "Write"]}
        return {"runner": {"type": "claude-code"}, "models": {"skill": "sonnet"}, "permissions": permissions}

    def login(self):
        switches = {"DISABLE_TELEMETRY": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": self.key, **switches}

    @staticmethod
    def shell(command, text=""):
        return Reply(text, call("Bash", command=command).calls)

    @staticmethod
    def effort(request):
        return request.body["output_config"]["effort"]


class CodexRig(Rig):
    @property
    def config(self):
        return {"runner": {"type": "codex"}, "models": {"skill": "gpt-6.3-astra"}}

    def login(self):
        self.configure()
        return {"OPENAI_BASE_URL": self.model.openai_url, "OPENAI_API_KEY": self.key}

    def configure(self, toml=""):
        self.write({".codex/config.toml": f"analytics.enabled = false\n{toml}"}, self.home)

    @staticmethod
    def shell(command, text=""):
        return Reply(text, [ToolCall("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")])

    @staticmethod
    def patch(lines):
        patch = f"*** Begin Patch\n{lines}\n*** End Patch"
        return Reply(calls=[ToolCall("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")])

    @staticmethod
    def effort(request):
        return request.body["reasoning"]["effort"]


@pytest.fixture
def model():
    if not PROGRAMS.is_dir():
        pytest.fail("the agent programs are not installed; run: make test-system")
    with ModelServer() as server:
        yield server


@pytest.fixture
def claude(tmp_path, model):
    return ClaudeRig(tmp_path, model)


@pytest.fixture
def codex(tmp_path, model):
    return CodexRig(tmp_path, model)


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.getfixturevalue(request.param)
