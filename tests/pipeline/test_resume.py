import json
import signal
import sys
from collections import Counter

import pytest

from tests.support.project import ECHO_AGENT, RIGHT, eventually

# Kills the harness at the nth moment at which it opens, renames or removes something in the runs folder.
DIES_AT = """
import itertools, os, sys
from agent_eval_core.cli.main import main
moments, last = itertools.count(1), int(sys.argv.pop(1))
def watch(event, arguments):
    changes = event in ("os.rename", "os.mkdir") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if changes and "/eval/runs" in str(arguments[0]) and next(moments) == last:
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
sys.exit(main())
"""


def comparable(run):
    return {key: value for key, value in run.summary.items() if key != "run_id"}


def killed_at(project, moment, *flags):
    project.write({"dies.py": DIES_AT})
    command = [sys.executable, "dies.py", str(moment), "run", "--run-id", "x", *flags]
    return project.wait(project.start(command=command))


@pytest.fixture
def suite(project):
    project.cases("a", "b", "c")
    project.agent(f'{ECHO_AGENT}; [ "$1" != b ] || echo wrong > output/answer.txt')
    project.configure(thresholds={"right": {"min_pass_rate": 0.6}}, execution={"parallelism": 2})
    return project


@pytest.mark.parametrize("moment", [15, 19, 25, 31, 37, 43, 47, 51, 55, 58])
def test_a_run_killed_at_any_moment_is_finished_as_if_unbroken(suite, moment):
    killed = killed_at(suite, moment)
    assert killed.exit_code == -signal.SIGKILL
    finished = {path.parent.name for path in killed.folder.glob("cases/*/run_result.json")}
    before = len(suite.calls)
    resumed = suite.run("--resume")
    assert resumed.exit_code == 0, resumed
    assert sorted(suite.calls[before:]) == sorted({"a", "b", "c"} - finished)
    assert not list(suite.temporary.iterdir())
    assert comparable(resumed) == comparable(suite.run("--run-id", "unbroken"))


def test_a_resume_can_be_killed_too_and_a_torn_row_loses_nothing(suite):
    killed = killed_at(suite, 37)
    with open(killed.folder / "results.jsonl", "a") as rows:
        rows.write('{"case_id": "c", "outco')
    assert killed_at(suite, 7, "--resume").exit_code == -signal.SIGKILL
    assert suite.run("--resume").values("right") == {"a": True, "b": False, "c": True}


def test_a_run_killed_before_its_folder_exists_leaves_the_id_free(suite):
    assert killed_at(suite, 7).folder is None
    assert suite.run("--run-id", "x").exit_code == 0


def test_only_unmeasured_trials_run_again_and_errored_judges_are_retried(project):
    project.cases(*"abcdef")
    for name in "ace":
        project.write({f"cases/{name}/start.sh": "#!/bin/sh\nexec sh $1 $2\n"})
        (project.root / f"cases/{name}/start.sh").chmod(0o755)
    for name in "bdf":
        project.write({f"cases/{name}/start.sh": f"#!{project.root}/shell\nexec sh $1 $2\n"})
        (project.root / f"cases/{name}/start.sh").chmod(0o755)
    project.agent(f'{ECHO_AGENT}; [ "$1" != e ]')
    flaky = {"name": "flaky", "check": f"return bool(open('{project.root}/shell', 'rb')), ''"}
    counted = {"name": "counted", "check": f"return open('{project.root}/judged', 'a').write('x'), ''"}
    first = project.run(
        runner={"command": "./start.sh {config_dir}/agent.sh {args}"},
        dataset={"workspace": {"files": ["start.sh"]}},
        judges=[RIGHT, flaky, counted],
    )
    assert first.summary["trials"] == {"planned": 6, "completed": 2, "agent_failed": 1, "unmeasured": 3}
    (project.root / "shell").symlink_to("/bin/sh")
    resumed = project.run("--resume")
    assert project.calls == list("acebdf")
    assert set(resumed.values("flaky").values()) == {True}
    assert (project.root / "judged").read_text() == "x" * 6
    assert "no unfinished run" in project.run("--resume").stderr


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        ({"cases/a/input.yaml": "word: z"}, "the input of a was edited"),
        ({"cases/new/input.yaml": "word: z"}, "not the same (new)"),
        ({"agent.sh": "true"}, "the agent's settings"),
        ({"skills/s/SKILL.md": "new"}, "the agent's settings"),
    ],
)
def test_a_changed_plan_is_refused(suite, edit, told):
    before = suite.run("--run-id", "x").stored
    suite.write(edit)
    refused = suite.run("--resume", "--run-id", "x")
    assert (refused.exit_code, told in refused.stderr, refused.stored) == (2, True, before)


def test_an_edited_judge_or_annotation_is_applied_to_the_finished_trials(suite):
    suite.run("--run-id", "x")
    suite.write({"cases/a/annotations.yaml": "answer: other"})
    assert suite.run("--resume", "--run-id", "x").values("right") == {"a": False, "b": False, "c": True}
    suite.checks(right="return True, ''")
    assert suite.run("--resume", "--run-id", "x").values("right") == {"a": True, "b": True, "c": True}
    assert Counter(suite.calls) == Counter("abc")


def test_the_flags_of_the_first_try_are_remembered(project):
    project.agent(f"until [ -e {project.root}/go ]; do sleep 0.02; done; {ECHO_AGENT}")
    process = project.start("run", "--cases", "b", "--trials", 2, "--model", "m")
    eventually(lambda: project.calls)
    process.terminate()
    project.wait(process)
    project.write({"go": ""})
    resumed = project.run("--resume")
    assert resumed.values("right") == {"b__trial-1": True, "b__trial-2": True}
    assert json.loads(resumed.read("run_result.json"))["model"] == "m"
