import json
import signal

from agent_eval_core.cli.several import worst_exit_code
from tests.support.project import eventually

GATED = {"thresholds": {"right": {"min_pass_rate": 1}}}
FAILING = {"judges": [{"name": "right", "check": "return outputs['output_content'] == 'x'"}]}


def configs(project, **changes):
    project.write({f"{name}.yaml": project.config | GATED | {"name": name} | each for name, each in changes.items()})


def test_the_worst_exit_code():
    pairs = ((0, 4), (3, 4), (3, 1), (1, 130), (0, 0))
    assert list(map(worst_exit_code, pairs)) == [4, 3, 1, 130, 0]


def test_each_config_runs_once_and_the_worst_decides(project):
    configs(project, bad=FAILING, good={})
    run = project.run("--config", "bad.yaml", "good.yaml", "--config", "./bad.yaml")
    lines = [line.split()[1:3] for line in run.stdout.splitlines()[-2:]]
    assert (run.exit_code, lines, len(project.calls)) == (1, [["FAIL", "bad.yaml"], ["PASS", "good.yaml"]], 4), run


def test_nothing_starts_unless_every_config_is_sound(project):
    configs(project, good={}, typo={"treshold": 1}, twin={"name": "good"})
    run = project.run("--config", "good.yaml", "typo.yaml", "twin.yaml", "gone.yaml", "--run-id", "x")
    assert (run.exit_code, project.calls, run.folder) == (2, [], None)
    assert [line.split(": ")[1] for line in run.stderr.splitlines() if line.startswith("error")] == [
        *("typo.yaml", "twin.yaml", "gone.yaml")
    ], run


def test_the_cost_limit_is_shared(project):
    project.agent("""printf %s "$1" > output/answer.txt; echo '{"cost_usd": 1}' > output/metrics.json""")
    configs(project, one={}, two={})
    run = project.run("--config", "one.yaml", "two.yaml", "--max-cost", "2", "--json")
    told = json.loads(run.stdout)
    assert [(each["config"], each["gate"]["verdict"]) for each in told["runs"]] == [
        ("one.yaml", "pass"),
        ("two.yaml", "incomplete"),
    ]
    assert (run.exit_code, told["exit_code"], len(project.calls)) == (3, 3, 2)


def test_an_interrupt_starts_no_further_config(project):
    project.agent("sleep 60")
    configs(project, one={}, two={})
    process = project.start("run", "--config", "one.yaml", "two.yaml")
    eventually(lambda: project.calls)
    process.send_signal(signal.SIGTERM)
    run = project.wait(process)
    assert (run.exit_code, project.calls, "NOT RUN" in run.stdout.splitlines()[-1]) == (143, ["a"], True), run
