"""The run as a whole: its directory, its names, and what stops it before it starts."""

import json
import os
import pty
import subprocess
from datetime import date

import pytest

from tests.support.project import ECHO_AGENT, eventually


def test_a_run_leaves_the_documented_files_and_nothing_else(project):
    project.agent(f"{ECHO_AGENT}; echo said; echo warned >&2; echo new > notes.txt")
    run = project.run("--cases", "a")
    assert run.exit_code == 0, run
    assert run.folder == project.root / f"eval/runs/demo/{date.today()}-cli"
    assert sorted(str(path.relative_to(run.folder)) for path in run.folder.rglob("*") if path.is_file()) == [
        ".lock",
        "analysis.md",
        *(f"cases/a/{name}" for name in ("_modified/notes.txt", "events.json", "input.yaml", "output/answer.txt")),
        *(f"cases/a/{name}" for name in ("run_result.json", "stderr.log", "stdout.log")),
        *(
            "collection.json",
            "dataset/a/annotations.yaml",
            "dataset/a/input.yaml",
            "report.html",
            "report.md",
            "results.jsonl",
        ),
        *("run_manifest.json", "run_metadata.json", "run_result.json", "summary.yaml"),
    ]
    assert (project.root / "eval/runs/.gitignore").read_text() == "*\n"
    assert not list(project.temporary.iterdir())
    assert all(line.startswith("eval:") for line in run.stderr.splitlines())


def test_rows_end_up_in_plan_order_whichever_trial_ends_first(project):
    project.agent(f'[ "$1" = a ] && sleep 0.3; {ECHO_AGENT}')
    run = project.run("--trials", 2, "--parallelism", 4)
    assert list(run.rows) == ["a__trial-1", "a__trial-2", "b__trial-1", "b__trial-2"]
    assert set(run.values("right").values()) == {True}


def test_trials_run_side_by_side_and_are_judged_while_others_still_run(project):
    rows = f"{project.root}/eval/runs/demo/live/results.jsonl"
    project.agent(f'{ECHO_AGENT}; [ "$1" = b ] || until grep -qs scored {rows}; do sleep 0.02; done')
    assert project.run("--parallelism", 2, "--run-id", "live").exit_code == 0


def test_a_default_id_gets_a_suffix_and_a_given_one_is_refused(project):
    first, second = project.run("--model", "org/m@1[x]"), project.run("--model", "org/m@1[x]")
    assert (first.folder.name, second.folder.name) == (f"{date.today()}-org-m-1-x", f"{date.today()}-org-m-1-x-2")
    before = first.stored
    refused = project.run("--run-id", first.folder.name)
    assert (refused.exit_code, len(project.calls), first.stored) == (2, 4, before)
    assert "is taken" in refused.stderr


@pytest.mark.parametrize("run_id", ["../up", "a b", ".."])
def test_a_run_id_cannot_leave_the_runs_folder(project, run_id):
    assert (project.run("--run-id", run_id, "--clean", "--force").exit_code, project.calls) == (2, [])


def test_a_reused_id_never_scores_old_files(project):
    project.checks(wrote="return bool(outputs['files']), ''")
    assert project.run("--run-id", "x").values("wrote") == {"a": True, "b": True}
    project.agent("true")
    unasked = project.run("--run-id", "x", "--clean")
    assert (unasked.exit_code, unasked.values("wrote")) == (2, {"a": True, "b": True})
    assert "eval/runs/demo/x" in unasked.stderr
    assert project.run("--run-id", "x", "--clean", "--force").values("wrote") == {"a": False, "b": False}


def test_preflight_tells_clean_dirty_and_a_missing_baseline(project):
    assert project.call("preflight").stdout == "CLEAN\n"
    project.write({"tmp/tracked.txt": "mine"})
    subprocess.run("git init -q && git add tmp", shell=True, cwd=project.root, check=True)
    project.write({"tmp/stale.txt": "old"})
    dirty = project.call("preflight")
    assert (dirty.exit_code, dirty.stdout) == (1, "DIRTY\n  tmp/stale.txt\n")
    assert project.run("--run-id", "monday").exit_code == 0
    missing = project.call("preflight", "--baseline", "mondya")
    assert (missing.exit_code, "did you mean 'monday'" in missing.stdout) == (2, True)
    assert project.call("preflight", "--clean", "--force").exit_code == 0
    assert os.listdir(project.root / "tmp") == ["tracked.txt"]


def test_clean_spares_a_run_that_git_tracks(project):
    run = project.run("--run-id", "kept")
    subprocess.run(
        "git init -q && git add -f eval/runs/demo/kept/summary.yaml", shell=True, cwd=project.root, check=True
    )
    assert project.run("--run-id", "kept", "--clean", "--force").exit_code == 2
    assert run.values("right") == {"a": True, "b": True}


def test_two_projects_with_one_run_id_do_not_meet(project, tmp_path):
    other = type(project)(tmp_path / "other")
    other.env["TMPDIR"] = project.env["TMPDIR"]
    for each, word in ((project, "mine"), (other, "theirs")):
        each.agent(f"echo {word} > output/{word}; sleep 0.3")
        each.checks(alone=f"return list(outputs['files']) == ['output/{word}'], ''")
    started = [(each, each.start("run", "--run-id", "same")) for each in (project, other)]
    assert [each.wait(process).values("alone") for each, process in started] == [{"a": True, "b": True}] * 2


def test_a_plugin_skills_folder_has_no_colon_unless_it_is_there_already(project):
    run = project.run("--run-id", "x", execution={"skill": "kit:greet"})
    assert (run.folder, project.call("show", "kit:greet/x").exit_code) == (project.root / "eval/runs/kit--greet/x", 0)
    theirs = run.folder.parent.rename(project.root / "eval/runs/kit:greet")
    assert project.run("--baseline", "x").folder.parent == theirs


def test_of_two_runs_that_start_together_with_one_id_only_one_gets_it(project):
    rivals = [project.start("run", "--run-id", "x") for _ in range(2)]
    assert (sorted(project.wait(each).exit_code for each in rivals), project.calls) == ([0, 2], ["a", "b"])


def test_a_second_process_is_kept_out_of_a_live_run(project):
    project.agent(f"until [ -e {project.root}/go ]; do sleep 0.02; done; {ECHO_AGENT}")
    first = project.start("run", "--run-id", "x")
    eventually(lambda: project.calls)
    for intruder in (("run", "--resume"), ("score", "x"), ("run", "--run-id", "x", "--clean", "--force")):
        refused = project.call(*intruder)
        assert (refused.exit_code, "another process" in refused.stderr) == (2, True), refused
    project.write({"go": ""})
    assert project.wait(first).values("right") == {"a": True, "b": True}


@pytest.mark.parametrize(
    ("policy", "kept"), [("successful", ["b"]), ("failed", ["a"]), ("always", []), ("never", ["a", "b"])]
)
def test_the_cleanup_policy_decides_which_workspaces_stay(project, policy, kept):
    project.agent('mkdir -p locked/in; chmod a-w locked; [ "$1" = a ]')
    run = project.run("--cleanup-policy", policy)
    on_disk = sorted(map(str, project.temporary.glob("*/*/*")))
    assert [row["workspace_path"] for row in run.rows.values() if row["workspace_path"]] == on_disk
    assert list(map(os.path.basename, on_disk)) == kept


def test_a_failure_says_what_the_agent_last_said(project):
    project.agent("echo 'fatal: no config' >&2; exit 7")
    run = project.run("--json")
    assert (run.row["outcome"], run.row["exit_code"]) == ("agent_failed", 7)
    assert run.row["error"] == "exit code 7: fatal: no config"
    assert (json.loads(run.stdout)["gate"]["verdict"], run.exit_code) == ("fail", 1)


def test_a_runs_folder_that_cannot_be_made_is_refused(project):
    project.env["AGENT_EVAL_RUNS_DIR"] = "eval.yaml/runs"
    run = project.run()
    assert (run.exit_code, project.calls, "cannot be stored" in run.stderr) == (2, [], True)


def test_a_terminal_gets_a_live_display_and_ci_gets_lines(project):
    def seen(**variables):
        ours, theirs = pty.openpty()
        run = project.call("run", stderr=theirs, env=project.env | {"TERM": "xterm", **variables})
        assert run.exit_code == 0
        return os.read(ours, 2**16).decode(errors="replace")

    live, plain = seen(), seen(CI="true")
    assert ("\x1b[?25l" in live, "eval:a" in live) == (True, False)
    assert ("\x1b" in plain, "eval:a started" in plain) == (False, True)


def test_a_wrong_flag_is_exit_2(project):
    assert (project.run("--trails", 2).exit_code, project.call("rnu").exit_code, project.calls) == (2, 2, [])
    assert project.call("--version").stdout[0].isdigit()
