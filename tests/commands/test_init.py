import json
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.cli.init import init
from agent_eval_core.config import documents
from agent_eval_core.errors import UsageError
from agent_eval_core.starter.drafts import draft_for
from agent_eval_core.starter.subjects import SkillSubject
from agent_eval_core.starter.validation import guess_commands

SKILL = "---\nname: greet\ndescription: >\n  Greets: {{ people }}\n  # warmly\n---\nSay hello.\n"
PLUGIN = {".claude-plugin/plugin.json": '{"name": "kit"}'}
EVALS = json.dumps({"evals": [{"id": 1, "prompt": "Greet Ada", "expectations": ["It greets"]}]})


@pytest.fixture
def empty(project, monkeypatch):
    project.root = project.root.with_name("my project")
    project.root.mkdir()
    monkeypatch.chdir(project.root)
    return project


def commit(root):
    who = "-c user.name=t -c user.email=t@example.com"
    subprocess.run(f"git init -q && git add . && git {who} commit -qm start", shell=True, cwd=root, check=True)


def started(capsys, *path, **flags):
    init(*map(Path, path), json=True, **flags)
    printed = capsys.readouterr()
    assert printed.err == ""
    told = json.loads(printed.out)
    return told, yaml.safe_load(Path(told["config"]).read_text())


@pytest.mark.parametrize(
    ("files", "path", "skill", "trials"),
    [
        ({"SKILL.md": SKILL}, ".", "greet", 2),
        ({"SKILL.md": "No front matter."}, "SKILL.md", "my-project", 2),
        ({".claude/skills/no/SKILL.md": SKILL}, ".", "no", 2),
        ({"skills/runs/SKILL.md": SKILL}, ".", "runs", 2),
        ({"../far, away/SKILL.md": SKILL}, "../far, away", "greet", 2),
        ({"skills/greet/SKILL.md": SKILL, "skills/greet/evals/evals.json": EVALS}, ".", "greet", 1),
        ({"SKILL.md": SKILL, "evals/evals.json": EVALS}, ".", "greet", 1),
        (PLUGIN | {"skills/greet/SKILL.md": SKILL, "skills/wave/SKILL.md": SKILL}, "skills/wave", "kit:wave", 2),
        (PLUGIN | {"commands/nod.md": SKILL}, ".", "kit:nod", 2),
    ],
)
def test_a_skill_gets_a_suite_without_warnings(empty, capsys, files, path, skill, trials):
    empty.write(files)
    told, config = started(capsys, path)
    assert (config["execution"]["skill"], told["trials"], told["next"]) == (skill, trials, "agent-eval run")


def test_it_asks_which_skill_and_overwrites_only_with_force(empty, capsys):
    with pytest.raises(UsageError, match="found no skill"):
        init()
    empty.write({"skills/a/SKILL.md": SKILL, "skills/b/SKILL.md": SKILL})
    with pytest.raises(UsageError, match="agent-eval init --skill a\n  agent-eval init --skill b"):
        init()
    with pytest.raises(UsageError, match="has no skill 'c'"):
        init(skill="c")
    started(capsys, skill="a")
    assert started(capsys, skill="b")[0]["next"] == "agent-eval run --config eval/b/eval.yaml"
    edited = Path("eval/a/cases/missing-input/input.yaml")
    edited.write_text("prompt: mine")
    Path("eval/a/eval.yaml").unlink()
    with pytest.raises(UsageError, match="--force"):
        init(skill="a")
    assert (edited.read_text(), Path("eval/a/eval.yaml").exists()) == ("prompt: mine", False)
    started(capsys, skill="a", force=True)
    assert "mine" not in edited.read_text()


@given(st.text(min_size=1), st.text(st.sampled_from("ab:#{}[],'\"-&*!|>%@` \n\t\u2028😀"), min_size=1))
def test_a_skills_text_stays_text(description, name):
    files = draft_for(SkillSubject(name=name, description=description, copied_from=Path("x"))).files
    parsed = {path: documents.parse(text.encode(), Path(path)) for path, text in files.items()}
    assert parsed["eval.yaml"]["execution"]["skill"] == name
    assert parsed["eval.yaml"]["dataset"]["workspace"]["files"][1] == {"dest": f".claude/skills/{name}", "source": "x"}
    assert parsed["cases/small-example/annotations.yaml"]["expectations"][1].endswith(f": {description}")


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"Makefile": "test: build\n\ttrue", "go.mod": ""}, ["make test"]),
        ({"Makefile": "test := 1", "go.mod": ""}, ["go test ./..."]),
        ({"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": ""}, ["npm ci", "npm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "[", "tests/test_a.py": ""}, ["python3 -m pytest"]),
    ],
)
def test_the_test_command_is_guessed(empty, files, commands):
    empty.write(files)
    assert guess_commands(empty.root) == commands


@pytest.mark.parametrize(
    ("files", "trials"),
    [({"SKILL.md": SKILL}, 2), ({"a.txt": ""}, 1), ({"AGENTS.md": "Be brief.", "go.mod": ""}, 4)],
)
def test_an_agent_that_only_says_done_fails(empty, capsys, files, trials):
    empty.write(files)
    commit(empty.root)
    told, config = started(capsys)
    config["runner"] = {"type": "cli", "command": "echo Done."}
    config |= {"evaluation": {"commands": ["true"]}} if "evaluation" in config else {}
    empty.write({told["config"]: config})
    run = empty.run("--no-llm-judges")
    judge = "did_something" if "SKILL.md" in files else "hard_checks"
    assert (run.exit_code, list(run.values(judge).values())) == (1, [False] * trials), run
    assert {row["condition"] for row in run.rows.values() if row["is_control"]} == (
        {"without-context"} if "AGENTS.md" in files else set()
    )
