import json
import os
import sys

import pytest

from agent_eval_core.agents.command_metrics import read_metrics
from agent_eval_core.errors import UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.pipeline.run import dry_run

REPORTER = """
import json, os, sys
seen = {"arguments": sys.argv[1:], "cwd": os.getcwd(), "env": {k: v for k, v in os.environ.items() if k[:2] == "X_"}}
json.dump(seen, open("output/seen.json", "w"))
json.dump({"token_usage": {"input": 7, "output": 3}, "cost_usd": 0.25}, open("output/metrics.json", "w"))
"""


@pytest.fixture
def problems_of(project, monkeypatch):
    """What a dry run says about a command: (is it a warning, the line) for each problem."""
    monkeypatch.chdir(project.root)

    def check(command):
        project.configure(runner={"command": command})
        caller, found = Caller(), []
        caller.warn = found.extend
        try:
            dry_run(RunOptions(), caller)
        except UsageError as error:
            found += error.problems
        return [(problem.is_warning, str(problem).removeprefix("eval.yaml: runner.command: ")) for problem in found]

    return check


def test_what_the_program_gets_and_reports(project):
    prompt = 'it\'s "$(touch ran)" `touch ran` {model} {{ 1 }} \\n\né'
    project.cases("a")
    project.write({"report.py": REPORTER, "cases/a/input.yaml": {"word": prompt, "model": "the case's", "none": None}})
    project.env |= {"X_INHERITED": "caller", "X_BOTH": "caller"}
    expected = {
        "{args}": prompt,
        "--word={word}": f"--word={prompt}",
        "{agent}": "label",
        "{model}/{model?}/{subagent_model}": "m/m/m",
        "{timeout} {max_budget_usd} {effort} {system_prompt}": "60 100.0 low Be brief.",
        "[{none}{absent?}{unheard_of}]": "[{unheard_of}]",
        "{project_root}": str(project.root),
    }
    command = [sys.executable, "{config_dir}/report.py", "{workspace}", "{output_dir}", *expected]
    run = project.run(
        *("--model", "m"),
        skill="label",
        runner={"command": command, "effort": "low", "system_prompt": "Be brief.", "env": {"X_BOTH": "runner"}},
        execution={"env": {"X_BOTH": "execution", "X_NUMBER": 3, "X_COPY": "$X_INHERITED", "X_UNSET": "$X_NONE"}},
    )
    seen = json.loads(run.read("cases/a/output/seen.json"))
    assert seen["arguments"] == [seen["cwd"], f"{seen['cwd']}/output", *expected.values()]
    assert seen["env"] == {"X_INHERITED": "caller", "X_BOTH": "runner", "X_NUMBER": "3", "X_COPY": "caller"}
    result = json.loads(run.read("cases/a/run_result.json"))
    assert (result["token_usage"], result["cost_usd"], result["num_turns"]) == ({"input": 7, "output": 3}, 0.25, None)
    assert not (run.folder / "cases/a/_modified").exists()


@pytest.mark.parametrize(
    ("command", "is_warning", "said"),
    [
        (None, False, "is needed by the cli runner"),
        ("echo 'open", False, "cannot be split into arguments"),
        ("no-such-agent {args}", False, "'no-such-agent' is not installed"),
        ("sh {config_dir}/gone.sh", False, "gone.sh does not exist"),
        ("{config_dir}/agent.sh", False, "is not executable"),
        ("echo {promt}", False, "unknown placeholder {promt}; did you mean 'prompt'?"),
        ("echo {prompt}", False, "case b: the input has no 'prompt'"),
        ("echo {prompt} {prompt?}", False, "case b: the input has no 'prompt'"),
        ("echo {model}", False, "set models.skill or pass --model"),
        ("python3 -c 'print({prompt?})'", False, "case a: {prompt} stands where its text would be run as code"),
        ("echo {promt?}", True, "did you mean 'prompt'?"),
        ("echo {banana}", True, "stays as written"),
        ("echo {args} > output/answer.txt", True, "there is no shell"),
        ("sh agent.sh", True, "write {config_dir}/agent.sh"),
        ("./agent.sh", True, "write {config_dir}/agent.sh"),
    ],
)
def test_a_mistake_in_the_command_is_told_once(project, problems_of, command, is_warning, said):
    project.write({"cases/a/input.yaml": {"word": "a", "prompt": "two words"}})
    [(warns, line)] = problems_of(command)
    assert warns is is_warning
    assert said in line


@pytest.mark.parametrize("command", ["sh scripts/run.sh", "{word} --go", "sh -c 'echo ${HOME} | cat'", "echo {model?}"])
def test_commands_that_are_fine(project, problems_of, command):
    project.write({"scripts/run.sh": ""})
    assert problems_of(command) == []


@pytest.mark.parametrize("value", ["a\0b", "x" * 2**17], ids=["NUL", "long"])
def test_a_value_that_no_program_can_be_given(project, problems_of, value):
    project.write({"cases/b/input.yaml": {"word": value}})
    [(_, line)] = problems_of("echo {args}")
    assert line.startswith("case b: an argument would hold a NUL or exceed 128 KB")


def test_a_workspace_path_that_cannot_stand_in_code_leaves_the_trial_unmeasured(project):
    project.env["TMPDIR"] = str(project.temporary / "it's")
    os.mkdir(project.env["TMPDIR"])
    run = project.run(runner={"command": [sys.executable, "-c", "print('{workspace}')"]})
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "would be run as code" in run.row["error"]


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ('\ufeff{"cost_usd": 0, "model": "m", "other": 1}\r\n', {"cost_usd": 0, "model": "m"}),
        ('{"token_usage": {"input": 5, "output": null}}', {"token_usage": {"input": 5}}),
        ('{"cost_usd": NaN, "num_turns": 2}', {"num_turns": 2}),
        ('{"cost_usd": true, "num_turns": -1, "token_usage": 9, "model": "m"}', {"model": "m"}),
        ('{"models_used": ["main", "helper"]}', {"model": "main"}),
        ('{"model": "m", "models_used": ["helper"]}', {"model": "m"}),
        ('{"cost_usd": 1,}', {}),
        ("[1]", {}),
        ("", {}),
    ],
)
def test_a_figure_that_makes_no_sense_is_unknown(tmp_path, text, known):
    (tmp_path / "output").mkdir()
    (tmp_path / "output/metrics.json").write_bytes(text.encode())
    metrics = read_metrics(tmp_path, (notes := []).append)
    assert {name: value for name, value in metrics.items() if value is not None} == known
    assert len(notes) == (not known or "num_turns" in text)


def test_metrics_behind_a_symlink_are_not_read(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "other.json").write_text('{"cost_usd": 1}')
    (tmp_path / "output/metrics.json").symlink_to("../other.json")
    assert read_metrics(tmp_path, pytest.fail) == {}


def test_metrics_are_not_read_after_a_timeout(project):
    project.cases("a")
    project.agent("""echo '{"cost_usd": 1}' > output/metrics.json; exec sleep 60""")
    run = project.run("--timeout", "0.5")
    result = json.loads(run.read("cases/a/run_result.json"))
    assert (result["exit_code"], result["cost_usd"]) == (-1, None)
