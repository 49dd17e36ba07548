import pytest

# The first step reports a cost and the second does not, so a stale report would be counted twice.
AGENT = """
echo "said $1 $WHO"
case "$1" in
  plan*) echo draft > output/plan.md; echo '{"cost_usd": 0.25}' > output/metrics.json ;;
  fail) exit 4 ;;
  *) cat output/plan.md > output/done.md ;;
esac
"""


def steps(first="plan {word}", **keys):
    second = "build {{ steps.plan.output.split()[2] }} {{ steps.plan.exit_code }} {{ steps.plan.files | last }}"
    return {
        "steps": [{"id": "plan", "prompt": first, **keys}, {"id": "build", "prompt": second, "env": {"WHO": "two"}}]
    }


@pytest.fixture
def stepped(project):
    project.cases("a")
    project.agent(AGENT)
    told = "return True, repr((outputs['conversation'], outputs['cost_usd'], list(outputs['steps'])))"
    judges = [{"name": "all", "check": told}, {"name": "first", "check": told, "step": "plan"}]
    project.configure(judges=judges, execution={"env": {"WHO": "one"}})
    return project


def test_steps_share_a_workspace_and_hand_on_what_they_did(stepped):
    run = stepped.run(execution=steps())
    assert run.exit_code == 0, run
    assert run.read("cases/a/output/done.md") == "draft\n"
    assert run.verdict("all")["rationale"] == repr(("said build a 0 output/plan.md two\n", 0.25, ["plan", "build"]))
    assert run.verdict("first")["rationale"] == repr(("said plan a one\n", 0.25, ["plan", "build"]))
    assert run.read("cases/a/steps/plan/stdout.log") == "said plan a one\n"
    assert [step["cost_usd"] for step in run.row["steps"].values()] == [0.25, None]


def test_a_failed_step_drops_the_later_ones(stepped):
    run = stepped.run(execution=steps("fail"))
    assert (run.exit_code, run.row["exit_code"], run.row["aborted_at_step"], stepped.calls) == (1, 4, "plan", ["a"])
    assert run.row["error"] == "step plan: exit code 4"


def test_a_step_that_may_fail_still_fails_the_trial(stepped):
    both = [{"id": "one", "prompt": "fail", "on_failure": "continue"}, {"id": "plan", "prompt": "plan"}]
    run = stepped.run(execution={"steps": both})
    assert (run.row["outcome"], run.row["exit_code"], stepped.calls) == ("agent_failed", 4, ["a", "a"])


def test_a_step_has_its_own_runner_and_timeout(stepped):
    run = stepped.run(execution=steps(runner={"type": "cli", "command": "sleep 600"}, timeout=0.2))
    assert (run.row["exit_code"], stepped.calls) == (-1, [])


def test_a_template_that_fails_on_what_was_handed_on_is_unmeasured(stepped):
    run = stepped.run(execution=steps(runner={"type": "cli", "command": "true"}))
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "execution.steps[1].prompt" in run.row["error"]


def test_mistakes_in_steps_are_found_before_anything_runs(stepped):
    run = stepped.run(
        execution=steps("{{ steps.build.output }}"), judges=[{"name": "j", "check": "return True", "step": "plna"}]
    )
    assert (run.exit_code, stepped.calls) == (2, [])
    assert "steps[0].prompt: case a: the template's 'build' is not defined" in run.stderr
    assert "there is no step 'plna'; did you mean 'plan'?" in run.stderr
