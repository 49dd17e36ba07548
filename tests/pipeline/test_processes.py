"""Nothing outlives its trial."""

import signal

import psutil
import pytest

from tests.support.project import ECHO_AGENT, eventually

SPAWNS = """
python -c 'import os, time; os.setsid(); os.fork() or time.sleep(600)' &
nohup env -i sleep 600 &
(trap '' TERM; sleep 600) &
"""


def survivors(project):
    processes = psutil.process_iter(["cwd", "status"])
    places = (str(project.temporary), str(project.root))
    return [each for each in processes if (each.info["cwd"] or "").startswith(places)]


def test_a_timeout_ends_the_whole_tree_and_keeps_what_was_left(project):
    project.agent(f"{ECHO_AGENT}; echo partial; {SPAWNS} sleep 600")
    run = project.run("--cases", "a", "--timeout", 1)
    assert (run.exit_code, run.row["outcome"], run.row["exit_code"]) == (1, "agent_failed", -1)
    assert (run.read("cases/a/stdout.log"), run.verdict("right")["value"]) == ("partial\n", True)
    assert not survivors(project)


def test_what_a_finished_agent_left_running_is_ended_before_the_next_trial(project):
    note = project.root / "pid"
    project.agent(f'if [ "$1" = a ]; then sleep 600 & echo $! > {note}; else ! kill -0 "$(cat {note})"; fi')
    assert [row["outcome"] for row in project.run().rows.values()] == ["completed", "completed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_starts_nothing_more_and_saves_what_finished(project, number):
    project.cases("a", "b", "c", "d")
    project.agent(f'{ECHO_AGENT}; [ "$1" = a ] && exit; echo partial; {SPAWNS} touch {project.root}/ready; sleep 600')
    process = project.start("run", "--run-id", "x")
    eventually(lambda: (project.root / "ready").exists() and (project.root / "eval/runs/demo/x/results.jsonl").exists())
    process.send_signal(number)
    run = project.wait(process)
    assert (run.exit_code, project.calls, run.summary["gate"]["verdict"]) == (128 + number, ["a", "b"], "incomplete")
    assert [row["error"] for row in run.rows.values()] == [None, "interrupted", "never started", "never started"]
    assert (run.verdict("right")["value"], run.read("cases/b/stdout.log")) == (True, "partial\n")
    assert "--resume --run-id x" in run.stdout
    assert not survivors(project)
    assert not list(project.temporary.iterdir())


def test_an_interrupt_does_not_wait_for_a_judge(project):
    project.checks(slow=f"open('{project.root}/ready', 'w')\nwhile True: pass")
    process = project.start("run")
    eventually((project.root / "ready").exists)
    process.send_signal(signal.SIGINT)
    run = project.wait(process)
    assert (run.exit_code, run.row["outcome"], run.verdict("slow")["status"]) == (130, "completed", "errored")
    assert not survivors(project)


def test_agents_and_judges_end_when_the_harness_is_killed(project):
    project.checks(slow=f"open('{project.root}/judging', 'w')\nwhile True: pass")
    project.agent(f'[ "$1" = a ] && exit; {SPAWNS} touch {project.root}/ready; sleep 600')
    process = project.start("run")
    eventually(lambda: (project.root / "ready").exists() and (project.root / "judging").exists())
    process.kill()
    project.wait(process)
    eventually(lambda: not survivors(project))
