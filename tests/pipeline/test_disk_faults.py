"""A disk that is full or read-only."""

import os
import resource
import subprocess
from functools import partial

import pytest

from tests.support.project import COMMAND

PRIVATELY = ("unshare", "--mount", *(["--map-root-user"] if os.getuid() else []), "sh", "-c")
FILL = "cat /dev/zero > output/ballast"


@pytest.fixture
def mounted(project):
    """Calls the command after a `mount` that only it sees."""
    if subprocess.run(f"{' '.join(PRIVATELY)} 'mount -t tmpfs disk {project.temporary}'", shell=True).returncode:
        pytest.skip("this user cannot have mounts of their own")
    return lambda mount, *arguments: project.call(
        *arguments, command=(*PRIVATELY, f'mount {mount} && exec "$0" "$@"', COMMAND)
    )


def test_what_an_agent_could_not_write_is_not_judged(project, mounted):
    """`a` fills the disk, and is cleared away before `b`, whose write failed, ends."""
    root = project.root
    project.agent(
        f"""[ -e {root}/mended ] || if [ $1 = a ]
        then until [ -e {root}/started ]; do sleep 0.02; done; {FILL}; touch {root}/full
            until [ -e {root}/tried ]; do sleep 0.02; done
        else touch {root}/started; until [ -e {root}/full ]; do sleep 0.02; done; fi
        echo rude > output/answer.txt; touch {root}/tried
        [ $1 = a ] || while [ -e ../a ]; do sleep 0.02; done"""
    )
    project.checks(polite="return 'rude' not in str(outputs['files'].get('output/answer.txt')), ''")
    project.configure(thresholds={"polite": {"min_pass_rate": 1}})
    run = mounted(f"-t tmpfs -o size=3m disk {project.temporary}", "run", "--parallelism", 2)
    assert (run.exit_code, ["was full" in row["error"] for row in run.rows.values()]) == (3, [True, True]), run
    project.write({"mended": ""})
    assert project.run("--resume", "--parallelism", 1).values("polite") == {"a": False, "b": False}


@pytest.mark.parametrize("limit", ["size=16k", "size=512k"])
def test_no_agent_starts_on_a_full_disk(project, mounted, limit):
    run = mounted(f"-t tmpfs -o {limit} disk {project.temporary}", "run")
    assert (run.exit_code, project.calls, "was full" in run.row["error"]) == (3, [], True), run


def test_a_read_only_run_can_be_read_and_nothing_starts(project, mounted):
    runs = project.run("--run-id", "x").folder.parent
    call = partial(mounted, f"--bind -o ro {runs} {runs}")
    for refused in (call("run"), call("score", "x")):
        assert (refused.exit_code, "Read-only file system" in refused.stderr) == (2, True), refused
    assert (call("show", "x").exit_code, project.calls) == (0, ["a", "b"])


def files_up_to(size):
    return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))


def test_a_run_that_could_not_be_stored_whole_is_finished_without_its_agents(project):
    assert project.call("run", preexec_fn=files_up_to(0)).exit_code == 2
    run = project.call("run", "--run-id", "x", preexec_fn=files_up_to(12_000))
    assert (run.exit_code, "eval/runs/demo/x: File too large" in run.stderr, "--resume" in run.stderr) == (3, 1, 1), run
    assert "unfinished" in project.call("list").stdout
    assert (project.run("--resume").exit_code, project.calls) == (0, ["a", "b"])
    assert (project.root / "eval/runs/.gitignore").read_text() == "*\n"
