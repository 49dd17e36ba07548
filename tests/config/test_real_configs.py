"""The shapes that configs have in the wild."""

import pytest

from agent_eval_core.errors import UsageError

CLAUDE = {"runner": {"type": "claude-code"}, "models": {"skill": "opus"}}
NESTED = "eval/smoke/eval.yaml"


def nest(project, **changes):
    (project.root / "eval.yaml").unlink()
    project.write({NESTED: project.config | changes})


def plugin(project, folder):
    skill = "---\nname: write\ndescription: Writes.\n---\nWrite.\n"
    project.write(
        {f"{folder}/.claude-plugin/plugin.json": '{"name": "docs"}', f"{folder}/skills/write/SKILL.md": skill}
    )


@pytest.mark.parametrize(("path", "found"), [("cases", "cases"), ("own", "eval/smoke/own"), ("../../cases/", "cases")])
def test_the_dataset_is_found_from_either_base(project, load, path, found):
    project.write({"eval/smoke/own/c/input.yaml": {"word": "c"}, "own/d/input.yaml": {"word": "d"}})
    nest(project, dataset={"path": path})
    assert load.plan().suite.dataset == project.root / found


def test_the_dataset_may_be_absolute(project, load):
    nest(project, dataset={"path": str(project.root / "cases")})
    assert [trial.id for trial in load.plan().trials] == ["a", "b"]


@pytest.mark.parametrize("path", ["gone", "~nobody-at-all/cases", "x" * 5000])
def test_an_absent_dataset_names_both_places(project, load, path):
    nest(project, dataset={"path": path})
    assert load.error() == f"{NESTED}: dataset.path: {path!r} was not found (looked for eval/smoke/{path} and {path})"


@pytest.mark.parametrize("base", ["", "eval/smoke/"])
def test_a_top_level_plugin_skill_with_its_plugin_under_either_base(project, load, base):
    plugin(project, f"{base}plugins/docs")
    nest(project, skill="docs:write", runner={"plugin_dirs": ["plugins/docs"]})
    setup = load.plan(model="opus").conditions[0].setup
    assert (setup.skill, setup.model) == ("docs:write", "opus")
    assert setup.plugin_dirs == (project.root / f"{base}plugins/docs",)
    assert load.warnings() == []


@pytest.mark.parametrize("base", ["", "eval/smoke/", "eval/"])
def test_a_judge_module_is_found_from_three_bases(project, load, base):
    project.write({f"{base}grading/rules.py": "def right(outputs): return True"})
    nest(project, judges=[{"name": "right", "module": "grading.rules", "function": "right"}])
    assert load.plan().suite.panel.private_files == [project.root / f"{base}grading/rules.py"]


def test_files_for_a_model_are_found_from_either_base_but_only_in_the_project(project, load):
    project.write({"rubric.md": "", "eval/smoke/own.md": "", "../outside.md": ""})
    nest(project)
    file = load.plan().suite.file
    assert [file.find_inside(name) for name in ("rubric.md", "own.md")] == [
        project.root / "rubric.md",
        project.root / "eval/smoke/own.md",
    ]
    with pytest.raises(UsageError, match="lies outside the project"):
        file.find_inside("../outside.md")


def test_an_empty_skill_takes_its_prompt_from_the_arguments(project, load):
    nest(project, **CLAUDE, skill="", execution={"arguments": "Say {word}"})
    [step] = load.plan().conditions[0].steps
    assert (step.agent.setup.skill, step.template) == (None, "Say {word}")


def test_a_config_with_no_work_needs_the_skill_flag(project, load):
    nest(project, **CLAUDE, execution={})
    assert "there is nothing to run" in load.error()
    assert load.plan(skill="write").conditions[0].setup.skill == "write"


def test_a_config_that_uses_most_keys_loads_without_a_word(project, load):
    models = {"skill": "opus", "judge": "openrouter:/a/b", "hook": "runner:/haiku", "subagent": "haiku"}
    models["providers"] = {"openrouter": {"budget": {"run_usd": 3}, "routing": {"policy": "cheap"}}}
    nest(
        project,
        skill="write",
        title="Docs",
        models=models,
        execution={"mode": "case", "arguments": "{word} {tone?} $DIR", "max_budget_usd": 5, "env": {"A": "$A", "N": 1}},
        runner={"effort": "xhigh", "system_prompt": "Be brief.", "settings": {"sandbox": {"enabled": True}}},
        permissions={"allow": [], "deny": ["WebFetch", {"path": "eval/", "tools": ["Read"]}]},
        dataset={"path": "cases", "schema": "One word each."},
        inputs={"tools": []},
        outputs=[{"path": ".notes/", "schema": "Notes.", "batch_pattern": "*"}],
        traces={"stdout": True, "events": False},
        judges=[
            {"name": "tone", "prompt": "Rate {{ outputs }}", "feedback_type": "int", "samples": 3},
            {"name": "cost", "builtin": "cost_budget", "arguments": {"max_cost_usd": 2}},
            {"name": "pairwise", "prompt": "Which is better?"},
        ],
        thresholds={"tone": {"min_mean": 3.5}, "pairwise": {"min_win_rate": 0.5}},
        mlflow={"experiment": "docs", "tags": {"release": 2}},
    )
    assert load.warnings(no_llm_judges=True) == []
    config = load.plan(no_llm_judges=True).suite.config
    assert (config.output_paths, config.judges[0].score_range) == ([".notes"], None)


def test_keys_of_other_tools_are_warnings(project, load):
    judge = project.config["judges"][0] | {"type": "check"}
    project.configure(version=1, init={"repo": "x"}, collect={"bot_replies": True}, judges=[judge])
    keys = [warning.split(": ")[1] for warning in load.warnings()]
    assert keys == ["judges[right].type", "version", "init", "collect"]


def test_the_whole_workspace_as_an_output_is_a_warning(project, load):
    project.configure(outputs=[{"path": "."}, {"path": "output"}])
    [warning] = load.warnings()
    assert "_modified/" in warning


def test_a_bare_mlflow_key_turns_tracking_on(project, load):
    assert load.plan().suite.config.mlflow is None
    project.configure(mlflow=None)
    assert load.plan().suite.config.mlflow is not None


def test_what_real_checks_read_and_return(project):
    project.cases("a")
    project.agent("echo {} > analysis.json; echo new > notes.md")
    files = "return sorted(outputs['files']) == ['_modified/notes.md', 'analysis.json/analysis.json'], 'files'"
    run = project.run(
        outputs=[{"path": "analysis.json"}],
        judges=[
            {"name": "files", "type": "check", "code": files},
            {"name": "edits", "check": "return outputs['modified_files'] == {'notes.md': 'new\\n'}, ''"},
            {"name": "skips", "check": "return outputs['annotations'].get('rare', 1) == 2 or None, 'n/a'"},
        ],
        thresholds={"files": {"min_pass_rate": 1}},
    )
    assert run.exit_code == 0, run
    assert [run.verdict(name)["status"] for name in ("files", "edits", "skips")] == ["scored", "scored", "skipped"]
    assert run.verdict("edits")["value"] is True
    assert run.stderr.count("warning: ") == 1
    assert "judges[files].code: is run as a check" in run.stderr
