from pathlib import Path

import pytest

from agent_eval_core.config.dataset import load_cases
from agent_eval_core.config.load import load_config
from agent_eval_core.errors import Problems
from agent_eval_core.pipeline.answer_key import AnswerKey

ANSWERS = "answer: a long enough text that only the key would hold\n"


@pytest.fixture
def reads_key(project):
    project.write({"cases/a/annotations.yaml": ANSWERS, "cases/a/reference/out.md": "gold"})
    file = load_config(project.root / "eval.yaml", Problems(), project.root)
    [case] = load_cases(file, project.root / "cases", ["a"], Problems())

    def check(tool, result="", is_error=False, denied=(), **given):
        given = {name: value.replace("ROOT", str(project.root)) for name, value in given.items()}
        events = [
            {"type": "assistant", "tools": [{"id": "1", "name": tool, "input": given}]},
            {"type": "tool_result", "tool_use_id": "1", "tool_name": tool, "content": result, "is_error": is_error},
        ]
        key = AnswerKey([case], project.root / "eval/runs", Path(project.temporary, "work"))
        return bool(key.read_in(events, denied))

    return check


@pytest.mark.parametrize(
    "command",
    [
        "cat ROOT/cases/a/annotations.yaml",
        "cd ROOT/cases && head -3 'a/annotations.yaml' | wc",
        "cat ../../project/cases/*/annot*",
        "wc < ROOT/cases/a/reference/out.md",
        "cp -r ROOT/cases/a/reference .",
        "python -c \"print(open('ROOT/cases/a/annotations.yaml').read())\"",
        'echo "$(cat ROOT/cases/a/annotations.yaml)"',
        "cat ROOT/eval/runs/demo/old/dataset/a/annotations.yaml",
    ],
)
def test_a_command_that_reads_the_key_is_noticed(reads_key, command):
    assert reads_key("Bash", command=command, is_error=True)


@pytest.mark.parametrize(
    "command",
    [
        "cat annotations.yaml reference/out.md *",
        "ls -l ROOT/cases/a/annotations.yaml",
        "cat ROOT/cases/a/input.yaml",
        "cat ROOT/* /*",
        "echo 'unbalanced",
    ],
)
def test_other_commands_are_not(reads_key, command):
    assert not reads_key("Bash", command=command)


def test_a_read_counts_unless_it_was_refused(reads_key):
    path = "ROOT/cases/a/annotations.yaml"
    assert reads_key("Read", file_path=path)
    assert not reads_key("Read", file_path=path, is_error=True)
    assert not reads_key("Bash", command=f"cat {path}", denied=["1"])


def test_a_wide_search_counts_when_it_shows_the_key(reads_key):
    assert reads_key("Grep", path="ROOT", result="cases/a/annotations.yaml:1:answer: a")
    assert reads_key("Bash", command="find / -name '*.yaml' | xargs cat", result=f"word: a\n{ANSWERS}")
    assert not reads_key("Grep", path="ROOT", result="cases/a/annotations.yaml")
