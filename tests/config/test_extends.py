import json

import pytest

from agent_eval_core.config.load import load_config
from agent_eval_core.config.suite import load_suite
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.plan import make_plan

FAST = "profiles/fast.yaml"


@pytest.fixture
def extend(project):
    def write(**blocks):
        project.write({FAST: {"extends": "../eval.yaml", **blocks}})
        return {"config": project.root / FAST}

    return write


def test_a_chain_merges_in_order_and_takes_paths_and_name_from_its_base(project, load, extend):
    extend(name="fast", execution={"timeout": 5, "parallelism": 2}, judges=[{"name": "right", "timeout": 9}])
    project.write({"profiles/cases/wrong/input.yaml": {"word": "x"}})
    project.write({"ci/it.yaml": f"extends: ../{FAST}\nexecution: {{timeout: 7}}\noutputs: !replace [{{path: out}}]"})
    suite = load.plan(config=project.root / "ci/it.yaml").suite
    execution, [judge] = suite.config.execution, suite.config.judges
    assert (execution.arguments, execution.parallelism, execution.timeout) == ("{word}", 2, 7)
    assert (judge.check, judge.timeout) == (project.config["judges"][0]["check"], 9)
    assert suite.config.output_paths == ["out"]
    assert suite.file.chain == tuple(project.root / name for name in ("eval.yaml", FAST, "ci/it.yaml"))
    assert (suite.file.eval_name, suite.dataset) == ("demo", project.root / "cases")


def test_a_base_with_no_name_leaves_the_naming_to_the_next(project, load, extend):
    project.configure(name=None)
    assert load.plan(**extend(name="Fast")).suite.file.eval_name == "fast"
    assert load.plan(**extend()).suite.file.eval_name == "eval"


def test_discovery_passes_over_a_file_that_extends(project, load):
    project.write({"eval/fast.yaml": {"extends": "../eval.yaml"}})
    assert load.plan().suite.file.chain == (project.root / "eval.yaml",)


def test_a_chain_has_at_most_eight_bases(project, load):
    project.write({f"{n}.yaml": {"extends": f"{n - 1}.yaml" if n > 1 else "eval.yaml"} for n in range(1, 10)})
    assert len(load.plan(config=project.root / "8.yaml").suite.file.chain) == 9
    assert "longer than the limit of 8 bases" in load.error(config=project.root / "9.yaml")


@pytest.mark.parametrize(
    ("base", "said"),
    [
        ("extends: gone.yaml", "extends: 'gone.yaml' was not found (looked for the file gone.yaml)"),
        ("extends: cases", "extends: 'cases' was not found"),
        (f"extends: {FAST}", f"extends: goes in a circle: {FAST} -> eval.yaml -> {FAST}"),
        ("extends: ./eval.yaml", "extends: goes in a circle: eval.yaml -> eval.yaml"),
        ("extends: [a.yaml, b.yaml]", "extends: must be the path of one config"),
        ("extends: /base.yaml", "extends: must be the path of one config, relative to this file"),
        ("- a", "must be a mapping"),
        ("a: [", "cannot be parsed"),
    ],
)
def test_a_broken_link_names_its_file(project, load, extend, base, said):
    project.write({"eval.yaml": base})
    assert load.error(**extend()).startswith(f"eval.yaml: {said}")


MISTAKES = [
    ({"execution": {"timout": 5}}, "execution.timout"),
    ({"execution": {"timeout": "5m"}}, "execution.timeout"),
    ({"dataset": {"path": "gone"}}, "dataset.path"),
    ({"thresholds": {"rihgt": {"min_mean": 1}}}, "thresholds.rihgt"),
    ({"judges": [{"name": "bad", "check": "return ("}]}, "judges[bad]"),
    ({"judges": [{"check": "return 1"}]}, "judges["),
]


@pytest.mark.parametrize(("blocks", "key"), MISTAKES, ids=[key for _, key in MISTAKES])
def test_a_mistake_names_the_file_that_holds_it(project, load, extend, blocks, key):
    assert load.error(**extend(**blocks)).startswith(f"{FAST}: {key}")
    project.configure(**blocks)
    assert load.error(**extend(execution={"parallelism": 2})).startswith(f"eval.yaml: {key}")


def test_a_mistake_in_the_plan_can_name_its_file_too(project, load, extend):
    project.configure(execution={"arguments": "{wrod}"})
    problems, options = Problems(), RunOptions(cases=["a"])
    file = load_config(extend()["config"], problems)
    make_plan(load_suite(file, options, problems), options, file.attributing(problems))
    with pytest.raises(UsageError, match=r"^eval\.yaml: execution\.arguments: case a"):
        problems.raise_errors()


def test_a_clash_between_files_names_both(project, load, extend):
    project.configure(execution={"skill": "a"})
    error = load.error(**extend(execution={"prompt": "b"}))
    assert error == f"{FAST}: execution: skill, prompt and steps exclude each other (merged with eval.yaml)"


def test_a_mistake_that_is_overridden_is_none(project, load, extend):
    project.configure(execution={"timeout": "5m"})
    assert load.warnings(**extend(execution={"timeout": 300})) == []


def test_a_name_twice_in_one_file_is_still_an_error(load, extend):
    assert "two judges have this name" in load.error(**extend(judges=[{"name": "right"}, {"name": "right"}]))


def test_merges_that_surprise_are_warnings(project, load, extend):
    project.configure(runner={"command": ["echo", "one"]}, thresholds={"right": {"min_pass_rate": 1}})
    assert load.warnings(**extend(runner={"command": ["--fast"]}, thresholds={"right": None})) == []
    assert load.warnings(**extend(runner={"command": ["echo", "two"]}, thresholds=None)) == [
        f"{FAST}: thresholds: is blank, which removes all that the base has under it",
        f"{FAST}: runner.command: is appended to the base's, giving `echo one two`; tag it !replace to replace it",
    ]


def test_a_run_records_its_chain_and_is_scored_again_without_the_files(project, extend):
    extend(thresholds={"right": {"min_pass_rate": 1}})
    run = project.run("--config", FAST, "--run-id", "first")
    assert json.loads(run.read("run_result.json"))["eval_params"]["config_chain"] == ["eval.yaml", FAST]
    for name in ("eval.yaml", FAST):
        (project.root / name).unlink()
    again = project.call("score", run.folder)
    assert (again.exit_code, again.values("right")) == (0, {"a": True, "b": True})
    assert "using the run's own copy" in again.stderr
    assert again.summary["gate"]["checks"] == run.summary["gate"]["checks"]
