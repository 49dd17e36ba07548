import signal

import pytest

from tests.pipeline.test_processes import survivors
from tests.support.project import ECHO_AGENT, eventually


def hook(command, **keys):
    return [{"command": command, **keys}]


def logging(project, text):
    return hook(f'echo "{text}" >> {project.root}/order')


def order(project):
    return (project.root / "order").read_text().splitlines()


def test_every_phase_runs_in_its_place_with_its_variables(project):
    project.agent(f'echo "agent $1" >> {project.root}/order; {ECHO_AGENT}')
    project.checks(last=f"return open('{project.root}/order', 'a').write('judge\\n') > 0, ''")
    hooks = {
        "before_all": logging(
            project, "before_all $AGENT_EVAL_RUN_ID $AGENT_EVAL_MODEL $(ls $AGENT_EVAL_WORKSPACE/cases)"
        ),
        "before_each": logging(project, "before_each $CASE_ID $(cat $CASE_INPUT) $(ls $CASE_SOURCE_DIR | wc -l)"),
        "before_step": logging(project, "before_step $STEP_ID $STEP_INDEX $OWN"),
        "after_step": logging(project, "after_step $STEP_EXIT_CODE $([ $PWD = $CASE_WORKSPACE ] && echo here)"),
        "after_each": logging(project, "after_each $(cat output/answer.txt)"),
        "after_all": logging(
            project, "after_all $(cat $AGENT_EVAL_WORKSPACE/cases/a/output/*) $(basename $AGENT_EVAL_CONFIG)"
        ),
        "before_scoring": logging(project, "before_scoring $([ $PWD = $AGENT_EVAL_PROJECT_ROOT ] && echo root)"),
        "before_report": logging(
            project, "before_report $(cd $AGENT_EVAL_WORKSPACE; ls analysis.md report.html 2>/dev/null)"
        ),
    }
    steps = [{"id": "only", "prompt": "{word}", "env": {"OWN": "own"}}]
    run = project.run("--cases", "a", "--run-id", "x", "--model", "m", hooks=hooks, execution={"steps": steps})
    assert run.exit_code == 0, run
    assert order(project) == [
        *("before_all x m a", "before_each a word: a 2", "before_step only 1 own", "agent a", "after_step 0 here"),
        *("after_each a", "after_all a eval.yaml", "before_scoring root", "judge", "before_report analysis.md"),
    ]
    assert {"before_all.0.log", "before_each.a.0.log", "after_step:only.a.0.log"} < {
        path.name for path in (run.folder / "hooks").iterdir()
    }
    assert not list(project.temporary.iterdir())
    project.call("score", "x")
    assert order(project)[10:] == ["before_scoring root", "judge", "before_report analysis.md"]


def test_outputs_reach_the_agent_and_the_judges_and_their_secrets_are_not_stored(project):
    for_run = "env: {A: run, B: run, DB_TOKEN: tok-$((6*7))-0123456789}\ndata: {x: 1, y: 1}"
    hooks = {
        "before_all": hook(f'echo "{for_run}" | tee $AGENT_EVAL_WORKSPACE/.hook-outputs.yaml'),
        "before_each": hook("""echo '{"env": {"B": "'$A-case'"}, "data": {"y": 2}}' > .hook-outputs.json"""),
    }
    project.agent('echo "$A $B $DB_TOKEN"; ls -A | grep hook; true')
    project.checks(data="return outputs['hook_outputs'] == {'x': 1, 'y': 2}, ''")
    run = project.run(hooks=hooks)
    assert run.values("data") == {"a": True, "b": True}
    assert run.read("cases/a/stdout.log") == "run run-case [REDACTED:DB_TOKEN]\n"
    assert "tok-42" not in run.stored


def test_what_set_up_hooks_write_is_no_edit_and_what_after_each_writes_is_collected(project):
    hooks = {
        "before_all": hook("for each in $AGENT_EVAL_WORKSPACE/cases/*; do echo 1 > $each/early.txt; done"),
        "before_each": hook("echo 2 > fixture.txt"),
        "after_each": hook("cat early.txt fixture.txt > output/made.txt"),
    }
    project.agent("true")
    project.checks(files="return outputs['files'] == {'output/made.txt': '1\\n2\\n'}, ''")
    assert list(project.run("--trials", 2, hooks=hooks).values("files").values()) == [True] * 4


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        ({"command": "exit 5"}, "failed with exit code 5; see hooks/before_each.a.0.log"),
        ({"command": "sleep 600", "timeout": 0.2}, "timed out"),
        ({"command": "echo 'env: [x' > .hook-outputs.yaml"}, "left a .hook-outputs.yaml that cannot be parsed"),
    ],
)
def test_a_failed_set_up_hook_leaves_the_trial_unmeasured_and_is_cleaned_up_after(project, broken, told):
    hooks = {"before_each": [{**broken, "condition": "[ $CASE_ID = a ]"}], "after_each": logging(project, "$CASE_ID")}
    run = project.run(hooks=hooks)
    assert (run.exit_code, run.row["outcome"], project.calls, order(project)) == (3, "unmeasured", ["b"], ["a", "b"])
    assert told in run.row["error"]


def test_failures_that_do_not_count_are_still_told(project):
    run = project.run(hooks={"before_each": hook("false", on_failure="continue"), "after_each": hook("false") * 2})
    assert run.exit_code == 0
    assert all(f"hooks.{key}" in run.stderr for key in ("before_each[0]", "after_each[0]", "after_each[1]"))


def test_a_failed_before_all_starts_no_agent_and_after_all_still_runs(project):
    run = project.run(hooks={"before_all": hook("exit 1"), "after_all": logging(project, "tidied")})
    assert (run.exit_code, project.calls, order(project)) == (3, [], ["tidied"])
    assert "before_all hook failed" in run.stdout


def test_a_failed_before_scoring_judges_nothing_until_it_is_resumed(project):
    run = project.run(hooks={"before_scoring": hook("[ -e ready ]")})
    assert (run.exit_code, run.verdict("right")["status"]) == (3, "errored")
    project.write({"ready": ""})
    assert (project.run("--resume").exit_code, project.calls) == (0, ["a", "b"])


def test_a_service_that_a_hook_starts_lives_as_long_as_its_phase(project):
    hooks = {
        "before_all": hook("sleep 600 & echo $! > all.pid"),
        "before_each": hook(f"sleep 600 & echo $! > {project.root}/$CASE_ID.pid"),
    }
    project.agent(
        f"{ECHO_AGENT}; cd {project.root}; kill -0 $(cat all.pid $1.pid) && {{ [ $1 = a ] || ! kill -0 $(cat a.pid); }}"
    )
    assert project.run(hooks=hooks).exit_code == 0
    assert not survivors(project)


def test_clean_up_hooks_run_after_an_interrupt(project):
    project.agent("sleep 600")
    project.configure(hooks={"after_each": logging(project, "each"), "after_all": logging(project, "all")})
    process = project.start("run")
    eventually(lambda: project.calls)
    process.send_signal(signal.SIGINT)
    assert (project.wait(process).exit_code, order(project)) == (130, ["each", "all"])


NO_LEAK = {"name": "tight", "check": "return 'tok-' not in outputs['stdout'], outputs['stdout']"}


def handing_on(name, where="."):
    return hook(f'echo "env: {{DB_TOKEN: tok-$((6*7))-{name}-0123}}" > {where}/.hook-outputs.yaml')


@pytest.mark.parametrize(("mode", "phase"), [("case", "before_each"), ("batch", "before_all")])
def test_a_check_finds_the_leak_of_a_secret_that_a_hook_handed_on(project, mode, phase):
    project.agent("echo $DB_TOKEN | tee output/a output/b")
    where = "$AGENT_EVAL_WORKSPACE" if mode == "batch" else "."
    shows = hook("grep -r tok- $AGENT_EVAL_WORKSPACE")
    hooks = {phase: handing_on("$CASE_ID", where), "after_all": shows, "before_scoring": shows}
    run = project.run(execution={"mode": mode}, hooks=hooks, judges=[NO_LEAK])
    assert run.values("tight") == {"a": False, "b": False}
    assert [row["redacted"] for row in run.rows.values()] == [["DB_TOKEN"]] * 2
    assert "[REDACTED:DB_TOKEN]" in run.read("hooks/before_scoring.0.log")
    assert "tok-42" not in run.stored + run.output


def test_a_variable_that_hooks_set_again_has_all_its_values_replaced(project):
    project.env["DB_TOKEN"] = "tok-42-caller-0123"
    project.agent("echo $DB_TOKEN >> output/seen; cat output/seen")
    hooks = {
        "before_each": hook("echo $DB_TOKEN > output/seen"),
        "before_step": handing_on("$STEP_ID"),
        "after_each": hook("cat output/seen"),
    }
    steps = [{"id": name, "prompt": "go"} for name in ("one", "two")]
    project.checks(seen="return [line.split('-')[2] for line in outputs['stdout'].split()] == ['caller', 'one', 'two']")
    run = project.run("--cases", "a", hooks=hooks, execution={"steps": steps})
    assert (run.values("seen"), run.row["redacted"]) == ({"a": True}, ["DB_TOKEN", "DB_TOKEN#2", "DB_TOKEN#3"])
    assert "tok-42" not in run.stored


def test_score_leaves_the_run_as_it_was_when_before_scoring_fails(project):
    run = project.run("--run-id", "x")
    before = run.rows, run.summary
    project.configure(hooks={"before_scoring": hook("false")})
    scored = project.call("score", "x")
    assert (scored.exit_code, (run.rows, run.summary)) == (2, before)
    assert "nothing was judged: a before_scoring hook failed" in scored.stderr


def test_the_run_header_can_be_passed_on_and_a_hook_has_a_time_limit(project):
    project.agent('echo "$HEADER"')
    hooks = {"after_all": hook("sleep 600", timeout=1)}
    run = project.run("--run-id", "x", execution={"env": {"HEADER": "$EVAL_RUN_HEADER"}}, hooks=hooks)
    assert run.read("cases/a/stdout.log") == "x-eval-run-id: x\n"
    assert "hooks.after_all[0]: timed out" in run.stderr
