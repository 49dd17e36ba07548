"""A project in context-eval's format, with a git repository beside its config."""

import json
import shutil
import subprocess

from tests.support.project import Project

FILES = {"app.py": "one\ntwo\n", "docs/guide.md": "guide\n", "AGENTS.md": "own\n", ".gitignore": "*.log\nbuild/\n"}


class Study(Project):
    """It starts with the task `t`, the variant `v`, and an agent that does nothing."""

    def __init__(self, folder):
        super().__init__(folder)
        shutil.rmtree(self.root)
        self.repo = self.root / "repo"
        self.config = {
            "repo": {"path": "repo", "base_ref": "main"},
            "agent": {"name": "sh", "command": "sh {config_dir}/agent.sh"},
            "variants": {"v": {}},
        }
        self.configure()
        self.agent("")
        self.tasks({})
        self.repo.mkdir()
        self.git("init", "--initial-branch", "main")
        self.commit(FILES)

    def configure(self, **blocks):
        for name, block in blocks.items():
            self.config[name] = self.config.get(name, {}) | block if isinstance(block, dict) else block
        self.write({"context-eval.yaml": {name: block for name, block in self.config.items() if block is not None}})

    def tasks(self, *tasks):
        self.write({"tasks.yaml": {"tasks": [{"id": "t", "prompt": "Do it.", **task} for task in tasks]}})

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
        return subprocess.run(
            command, cwd=cwd or self.repo, env=self.env, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, files):
        self.write({f"repo/{name}": content for name, content in files.items()})
        self.git("add", "--all")
        self.git("commit", "--message", "Work")
        return self.git("rev-parse", "HEAD")

    def check(self, script, **hard):
        """Runs the agent's script on one task with these hard checks. Returns each check's status, by name."""
        self.agent(script)
        self.tasks({"expected_outcome": hard.pop("expected_outcome", None), "hard_evaluation": hard})
        self.last = self.run()
        found = json.loads(self.last.read("artifacts/t__v/hard_evaluation.json"))
        return {check["name"]: check["status"] for check in found["checks"] if check["name"] != "agent_completed"}


def printed(run, trial="t__v"):
    return run.read(f"cases/{trial}/stdout.log")
