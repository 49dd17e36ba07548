"""The code and the commands of the pages on Python and CI, as they are written there."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from agent_eval_core.api import UsageError, load_run, run_suite
from tests.support.project import RIGHT

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_pages_program_runs_a_suite_and_reads_it_back(project):
    [program] = blocks("python.md", "python")
    run = project.call("-c", program, command=[sys.executable])
    assert (run.stdout.splitlines()[0], run.stderr) == ("pass 0", "")
    assert "b__trial-2 completed {'right': True}" in run.stdout


def test_mistakes_are_raised_with_their_place(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.configure(execution={"timout": 1})
    with pytest.raises(UsageError) as raised:
        run_suite()
    assert [problem.key for problem in raised.value.problems] == ["execution.timout"]
    with pytest.raises(UsageError, match="there is no run"):
        load_run("none")


def test_the_ci_recipe_passes_an_equal_change_and_fails_a_worse_one(project, tmp_path):
    project.cases(*"abcd")
    project.configure(judges=[{**RIGHT, "name": "correct"}], **yaml.safe_load(blocks("ci.md", "yaml")[0]))
    project.env |= {
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/team.db",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    on_main, on_request = blocks("ci.md", "sh")

    def job(script):
        shutil.rmtree(project.root / "eval/runs/demo", ignore_errors=True)
        return project.call("-ec", script, command=["sh"])

    assert [job(script).exit_code for script in (on_main, on_request)] == [0, 0]
    project.agent('printf %s "$1" | tr a x > output/answer.txt')
    assert job(on_request).exit_code == 1
    assert "fell by 0.25" in (project.root / "junit.xml").read_text()
    assert "FAIL" in (tmp_path / "summary").read_text()
