import os

import pytest

from agent_eval_core.optimize.loop import Loop, Settings
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.progress import Caller

CASES = ("amber", "birch", "cedar", "dune", "ember", "fjord")
SKILL = "skills/echo/SKILL.md"


class Bench:
    """The agent gets a case right if its skill's folder holds the case's word, or the word `always`."""

    def __init__(self, project, monkeypatch):
        self.project, self.skill = project, project.root / SKILL
        project.cases(*CASES)
        project.write({SKILL: "---\nname: echo\ndescription: Echoes.\n---\nBe brief.\n"})
        project.configure(execution={"skill": "echo", "parallelism": 2})
        self.agent_reads("skills/echo")
        monkeypatch.chdir(project.root)
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in project.env.items():
            monkeypatch.setenv(name, value)

    def agent_reads(self, place, then=""):
        self.project.agent(f'(grep -rqw -e always -e "$1" {place} && printf %s "$1") > output/answer.txt\n{then}\ntrue')

    def editor(self, *scripts):
        """One script for each edit. Returns the command."""
        turn = self.project.temporary / "turns"
        branches = "\n".join(f"{number})\n{script}\n;;" for number, script in enumerate(scripts, 1))
        self.project.write({"editor.sh": f"echo >> {turn}\ncase $(($(wc -l < {turn}))) in\n{branches}\nesac\n"})
        return "sh {project_root}/editor.sh {args}"

    def loop(self, *scripts, target=None, **options):
        command = self.editor(*scripts)
        settings = Settings(
            run=RunOptions(**options),
            target=target and self.project.root / target,
            iterations=len(scripts),
            held_out=0.5,
            editor_model=None,
            editor_command=command,
        )
        return Loop(settings, Caller())

    def optimize(self, *scripts, **options):
        """In this process."""
        loop = self.loop(*scripts, **options)
        loop.run()
        return loop.evidence

    def flags(self, *scripts):
        return "optimize", "--editor-command", self.editor(*scripts), "--iterations", len(scripts)


@pytest.fixture
def bench(project, monkeypatch):
    return Bench(project, monkeypatch)
