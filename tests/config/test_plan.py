import json
import shutil

import pytest


def ids(plan):
    return [trial.id for trial in plan.trials]


def test_repetitions_and_chosen_cases(load):
    assert ids(load.plan(trials=1)) == ["a", "b"]
    plan = load.plan(trials=2, cases=["b/", "b"])
    assert (ids(plan), plan.suite.is_subset) == (["b__trial-1", "b__trial-2"], True)
    assert load.error(cases=["a", "c"]) == "--cases: there is no case 'c' (known: a, b)"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"trials": 0}, "--trials must be"),
        ({"timeout": float("inf")}, "--timeout must be"),
        ({"max_budget": float("nan")}, "--max-budget must be"),
        ({"trials": 10**9}, "the plan has more than the limit"),
        ({"force": True}, "--force only goes with --clean"),
    ],
)
def test_bad_flags(load, flags, said):
    assert load.error(**flags).startswith(said)


def test_flags_win_over_the_config(project, load):
    project.configure(models={"skill": "m", "subagent": "s"}, runner={"effort": "low"})
    setup = load.plan(model="M", subagent_model="S", effort="high", timeout=0, max_budget=0).conditions[0].setup
    assert (setup.model, setup.subagent_model, setup.runner.effort) == ("M", "S", "high")
    assert (setup.timeout, setup.max_budget_usd) == (0, 0)


def test_a_matrix_is_a_cross_product_and_a_flag_pins_its_factor(project, load):
    project.configure(matrix={"factors": {"model": ["org/x", "y"], "effort": ["low", "high"]}, "replications": 2})
    plan = load.plan()
    assert {each.name: (each.setup.runner.effort, each.setup.model) for each in plan.conditions} == {
        "effort-low__model-org-x": ("low", "org/x"),
        "effort-low__model-y": ("low", "y"),
        "effort-high__model-org-x": ("high", "org/x"),
        "effort-high__model-y": ("high", "y"),
    }
    assert (len(set(ids(plan))), len({each.hash for each in plan.conditions})) == (16, 4)
    assert ids(load.plan(model="z", trials=1, cases=["a"])) == ["a__effort-low", "a__effort-high"]


@pytest.mark.parametrize(
    ("name", "text", "given"),
    [
        ("input.yaml", "word: a\nv: 1.10\nzip: 007\ncity: Köln\n", "word: new\nv: 1.10\nzip: 007\ncity: Köln\n"),
        ("input.json", '{"word": "a", "n": 1}', '{\n  "word": "new",\n  "n": 1\n}'),
    ],
)
def test_a_factor_changes_only_its_own_field(project, load, name, text, given):
    (project.root / "cases/a/input.yaml").unlink()
    project.write({f"cases/a/{name}": text})
    project.configure(matrix={"factors": {"word": ["new"]}})
    trial = load.plan().trials[0]
    assert trial.condition.input_file_of(trial.case) == {name: given.encode()}


def test_long_and_non_latin_levels_get_usable_names(project, load):
    project.configure(matrix={"factors": {"word": ["Be brief. " * 40, "Be brief. " * 41, "はい", "いいえ"]}})
    names = {condition.name for condition in load.plan().conditions}
    assert len(names) == 4
    assert max(map(len, names)) < 80


@pytest.mark.parametrize(
    ("factors", "said"),
    [
        ({"model": ["a/b", "a-b"]}, "matrix.factors.model: two levels would get the same folder name, 'model-a-b'"),
        ({"word": ["Yes", "yes"]}, "matrix.factors.word: two levels would get the same folder name"),
        ({f"f{n}": list("abcdefghij") for n in range(12)}, "matrix.factors: they make more than the limit"),
    ],
)
def test_a_matrix_that_cannot_be_run(project, load, factors, said):
    project.configure(matrix={"factors": factors})
    assert load.error().startswith(f"eval.yaml: {said}")


def test_a_factor_does_not_wipe_out_a_list_input(project, load):
    project.write({"cases/b/input.yaml": ["one", "two"]})
    project.configure(matrix={"factors": {"word": ["new"]}})
    assert load.error() == "eval.yaml: matrix.factors.word: case b: cannot be set in an input that is a list"


def test_a_case_name_too_long_for_a_folder(project, load):
    project.cases("x" * 195)
    assert "over the limit of 200 bytes" in load.error(trials=2)


def test_the_hash_stays_when_the_project_moves(project, load, monkeypatch):
    project.write({"skills/s/SKILL.md": "Do it", "plugin/skills/p/SKILL.md": "Do it", "cases/a/notes.md": "n"})
    project.configure(dataset={"workspace": {"files": ["notes.md"]}}, runner={"plugin_dirs": ["plugin"]})
    hashes = []
    for place in ("here", "some where/else"):
        monkeypatch.chdir(shutil.copytree(project.root, project.temporary / place))
        hashes.append(load.plan().hash)
    assert hashes[0] == hashes[1]


@pytest.mark.parametrize("command", ["sh {config_dir}/agent.sh", "sh -c 'cd output && sh {config_dir}/agent.sh'"])
@pytest.mark.parametrize(
    ("edited", "matters"),
    [("agent.sh", True), ("cases/a/input.yaml", True), ("CLAUDE.md", True), ("cases/a/annotations.yaml", False)],
)
def test_the_hash_follows_what_the_agent_gets(project, load, command, edited, matters):
    project.configure(runner={"command": command})
    before = load.plan().hash
    project.write({edited: "word: edited"})
    assert (load.plan().hash != before) is matters


def test_a_dry_run_prints_the_plan_and_writes_nothing(project, load):
    before = sorted(project.root.parent.rglob("*"))
    assert "4 trials (2 cases x 1 condition x 2 repetitions)" in project.run("--dry-run", "--trials", "2").stdout
    run = project.run("--dry-run", "--json", "--cases", "b")
    assert (run.exit_code, json.loads(run.stdout)["plan_hash"]) == (0, load.plan(cases=["b"]).hash)
    assert sorted(project.root.parent.rglob("*")) == before


def test_each_cell_reaches_the_agent(project):
    project.agent('printf %s "$1" > output/answer.txt; grep -q "word: $1" input.yaml')
    run = project.run("--cases", "a", matrix={"factors": {"word": ["a", "z"]}})
    assert (run.exit_code, run.values("right")) == (0, {"a__word-a": True, "a__word-z": False})


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_missing_agent_and_model_are_told_together(project, agent):
    project.env["PATH"] = str(project.temporary)
    run = project.run(runner={"type": agent, "command": None})
    assert (run.exit_code, run.folder) == (2, None)
    assert "is not on PATH; install it with" in run.stderr
    assert "models.skill: no model is named" in run.stderr
