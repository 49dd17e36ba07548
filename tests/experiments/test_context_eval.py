"""`context-eval.yaml` as its users write it."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.project import eventually
from tests.support.study import printed

NASTY = 'it\'s "quoted" `touch ran` $(touch ran) ${HOME} {prompt} {{x}} \\ é\nsecond line'


def test_agents_variants_and_trials_make_the_ids_and_both_tools_files(study):
    profiles = {name: {"kind": "custom", "command": f"echo {name} >> app.py"} for name in ("one", "other agent")}
    study.tasks({"id": "fix #a", "title": "First"})
    run = study.run("--trials", 2, "--jobs", 2, agent=None, agents=profiles, variants={"with docs": None})
    assert run.exit_code == 0, run
    assert list(run.rows)[:4] == [
        f"fix-a__{v}__{a}__trial-1" for a in ("one", "other-agent") for v in ("v", "with-docs")
    ]
    row = run.rows["fix-a__with-docs__other-agent__trial-2"]
    assert [row[key] for key in ("task_id", "variant", "agent_name", "repo_ref", "network", "trial_index")] == [
        "fix #a",
        "with docs",
        "other agent",
        "main",
        "disabled",
        2,
    ]
    assert "+other agent" in run.read(row["patch_path"])
    assert re.fullmatch(r"\d{8}-\d{6}", run.folder.name)
    manifest, metadata = (json.loads(run.read(f"run_{name}.json")) for name in ("manifest", "metadata"))
    assert (manifest["jobs"], manifest["case_count"], manifest["tasks"][0]["title"]) == (2, 8, "First")
    assert [each["name"] for each in manifest["agents"]] == ["one", "other agent"]
    assert (metadata["repo"], list(metadata["variants"])) == ({"path": "repo", "base_ref": "main"}, ["v", "with docs"])
    assert study.call("show", run.folder.name).exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        'printf %s "{prompt}"',
        "printf %s '{prompt}'",
        "printf %s {prompt}",
        "cat < {prompt_file}",
        'cd "{workspace}" && printf %s "$(cat "{prompt_file}")"',
        "bash -c 'printf %s \"{prompt}\"'",
        'x=1; printf %s {prompt} | awk \'{{printf "%s%s", sep, $0; sep="\\n"}}\'; test ${{x}} = 1',
    ],
)
def test_a_prompt_arrives_unchanged_and_is_never_run(study, command):
    study.write({"template.md": "{task_prompt}"})
    study.tasks({"prompt": NASTY})
    run = study.run(agent={"command": command, "prompt_template": "template.md"})
    assert (printed(run), run.row["status"], run.row["touched_paths"]) == (NASTY, "completed", [])


def test_the_agent_is_not_told_its_variant_unless_the_template_says_it(study):
    study.write({"contexts/sekrit/AGENTS.md": "new"})
    study.agent('echo "$@"; cat "$1"; env; pwd; git status; git log; cat .git/config .git/info/*; find .')
    overlays = [{"source": "contexts/sekrit/AGENTS.md", "target": "AGENTS.md"}]
    study.config["variants"] = {"sekrit": {"overlays": overlays}}
    run = study.run(agent={"command": "sh {config_dir}/agent.sh {prompt_file} {output_dir} {workspace}"})
    assert ("Do it." in printed(run, "t__sekrit"), "sekrit" in printed(run, "t__sekrit")) == (True, False)
    study.write({"template.md": "{variant} {task_id} {task_title} {repo_ref} [{category}] {{}}"})
    assert (
        study.run(agent={"prompt_template": "template.md"}).read("cases/t__sekrit/prompt.md") == "sekrit t t main [] {}"
    )


@pytest.mark.parametrize(
    ("script", "commands", "expected"),
    [
        ("true", ["true", "true"], ("completed", "passed", "high", 0)),
        ("true", [], ("completed", "skipped", "low", 0)),
        ("true", ["echo why >&2; false", "true"], ("validation_failed", "failed", "medium", 0)),
        ("true", ["sleep 30"], ("validation_failed", "failed", "medium", 0)),
        ("exit 7", ["true"], ("agent_failed", "passed", "high", 7)),
        ("sleep 30", ["false"], ("timeout", "failed", "medium", None)),
    ],
)
def test_statuses_and_confidence(study, script, commands, expected):
    study.agent(script)
    flags = ["--timeout", 0.5] if "sleep" in script else []
    run = study.run(*flags, evaluation={"commands": commands, "timeout_seconds": 1})
    row = run.row
    assert tuple(row[key] for key in ("status", "validation_status", "confidence", "agent_exit_code")) == expected
    assert [each["command"] for each in row["validation_results"]] == commands
    assert run.exit_code == (3 if expected[3] != 0 else 0), run
    if commands:
        assert run.verdict("validation")["value"] is (expected[0] == "completed")
        assert run.read("cases/t__v/validation.0.stderr.log") == row["validation_results"][0]["stderr"]


def test_failures_are_data_until_a_threshold_says_otherwise(study):
    study.tasks({"id": "good"}, {"id": "bad"})
    study.agent('[ "$AGENT_EVAL_CASE" = good ]')
    assert study.run(evaluation={"commands": ["true"]}).exit_code == 0
    assert study.run(thresholds={"validation": {"min_pass_rate": 0.6}}).exit_code == 1


def test_a_tasks_commands_replace_the_configs_and_its_timeout_falls_back(study):
    study.tasks({"id": "own", "validation": {"commands": ["sleep 30"]}}, {"id": "usual"})
    rows = study.run(evaluation={"commands": ["true"], "timeout_seconds": 1}).rows.values()
    assert [(each["command"], each["timeout"]) for row in rows for each in row["validation_results"]] == [
        ("sleep 30", True),
        ("true", False),
    ]


@pytest.mark.parametrize(
    ("policy", "kept"),
    [
        ("successful", {"crash", "invalid"}),
        ("failed", {"fine"}),
        ("always", set()),
        ("never", {"crash", "invalid", "fine"}),
    ],
)
def test_cleanup_policies_and_a_kept_checkout_works_after_the_run(study, policy, kept):
    study.tasks({"id": "crash"}, {"id": "invalid", "validation": {"commands": ["false"]}}, {"id": "fine"})
    study.agent('echo more >> app.py; [ "$AGENT_EVAL_CASE" != crash ]')
    rows = study.run("--cleanup-policy", policy).rows.values()
    assert {row["task_id"] for row in rows if row["workspace_retained"]} == kept
    for row in (row for row in rows if row["workspace_path"]):
        assert study.git("diff", "--numstat", cwd=row["workspace_path"]) == "1\t0\tapp.py"
    assert len(list(study.temporary.glob("*/*/*"))) == len(kept)


def test_filters_are_alternatives_within_a_flag_and_all_apply(study):
    kinds = [("a", "bug", "easy"), ("b", "bug", "hard"), ("c", "docs", "easy"), ("d", "test", "easy")]
    study.tasks(*({"id": name, "category": category, "difficulty": level} for name, category, level in kinds))
    study.configure(variants={"w": {}})

    def planned(*flags):
        return [each["case_id"] for each in json.loads(study.run("--dry-run", "--json", *flags).stdout)["trials"]]

    assert planned("--category", "bug", "--category", "docs", "--difficulty", "easy", "--variant", "w") == [
        "a__w",
        "c__w",
    ]
    assert planned("--task-id", "d", "--task-id", "b", "--max-tasks", 1) == ["b__v", "b__w"]
    study.write({"other.yaml": {"tasks": [{"id": "z", "prompt": "Z"}]}})
    assert planned("--tasks", "other.yaml", "-c", "context-eval.yaml", "--agent", "sh") == ["z__v", "z__w"]
    for flags in (
        ["--variant", "x"],
        ["--agent", "x"],
        ["--task-id", "x"],
        ["--category", "docs", "--difficulty", "hard"],
    ):
        assert study.run(*flags).exit_code == 2
    assert (study.calls, (study.root / ".context-eval").exists()) == ([], False)


@pytest.mark.parametrize(
    ("blocks", "tasks", "said"),
    [
        (
            {"agent": {"command": "x {promt}"}},
            [{}],
            "agent.command: unknown placeholder {promt}; did you mean 'prompt'?",
        ),
        ({"agent": {"command": "echo ${HOME}"}}, [{}], "write {{ and }}"),
        ({"agent": {"command": "echo {telemetry_file}"}}, [{}], "unknown placeholder {telemetry_file}"),
        ({"agent": {"command": "no-such-agent {prompt}"}}, [{}], "'no-such-agent' is not installed"),
        ({"agent": {"prompt_template": "none.md"}}, [{}], "none.md: agent.prompt_template: cannot be read"),
        ({"agents": {"x": {"command": "true"}}}, [{}], "agent and agents exclude each other"),
        ({"repo": {"base_ref": "mian"}}, [{}], "repo.base_ref: repo has no commit 'mian'"),
        ({"repo": {"path": "."}}, [{}], "cannot be read as a git repository"),
        ({"repo": None}, [{}], "repo: is needed"),
        ({}, [{"repo_ref": "v9"}], "case t: repo has no commit 'v9'"),
        ({"variants": {"a b": {}, "a/b": {}}}, [{}], "variants: two names would get the same folder name, 'a-b'"),
        ({}, [{"id": "a b"}, {"id": "a:b"}], "two trials would share the folder name 'a-b__v'"),
        ({}, [{}, {}], "tasks.yaml: tasks[1]: another entry has the same id, 't'"),
        ({}, [{"prompt": " "}], "tasks[0].prompt: case t: must not be blank"),
        ({}, [], "has no cases"),
        ({}, [{"hard_evalution": {}}], "did you mean 'hard_evaluation'?"),
        ({}, [{"hard_evaluation": {"forbidden": ["x"]}}], "tasks[0].hard_evaluation.forbidden: case t: unknown key"),
        ({}, [{"hard_evaluation": {"required_paths": ["../x"]}}], "must be a relative path without '..'"),
        (
            {"variants": {"v": {"overlays": [{"source": "no", "target": "x"}]}}},
            [{}],
            "overlays[0].source: 'no' was not found",
        ),
        ({"variants": {"v": {"overlays": [{"source": "agent.sh", "target": "..\\x"}]}}}, [{}], "without '..'"),
        ({"variants": {"v": {"overlays": [{"source": "agent.sh", "target": ".git/config"}]}}}, [{}], "its git data"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(study, blocks, tasks, said):
    study.tasks(*tasks)
    run = study.run(**blocks)
    assert (run.exit_code, said in run.stderr, study.calls, run.folder) == (2, True, [], None), run


def test_ids_in_another_script_and_extra_keys_are_fine(study):
    study.tasks({"id": "修复", "owner": "me", "prompt_zh": "x"}, {"id": "文档"})
    run = study.run()
    assert (run.exit_code, [row["task_id"] for row in run.rows.values()]) == (0, ["修复", "文档"]), run
    assert "warning: tasks" not in run.stderr


def hashes(run):
    return {key: run.row[key] for key in ("config_hash", "task_hash", "variant_hash")}


def test_hashes_follow_content_and_the_commit_and_never_a_path(study):
    study.write({"guide.md": "first"})
    overlays = [{"source": str(study.root / "guide.md"), "target": "AGENTS.md"}]
    first = hashes(study.run(variants={"v": {"overlays": overlays}}))
    study.root = Path(shutil.move(study.root, study.root.with_name("moved")))
    study.repo = Path(shutil.move(study.root / "repo", study.root.with_name("checkout")))
    overlays = [{"source": "guide.md", "target": "AGENTS.md"}]
    study.configure(
        repo={"path": str(study.repo)}, output_dir="eval/runs/elsewhere", variants={"v": {"overlays": overlays}}
    )
    moved = study.run()
    assert (hashes(moved), moved.folder.parent.name) == (first, "elsewhere")
    study.write({"guide.md": "second"})
    edited = hashes(study.run())
    assert {key for key in first if edited[key] != first[key]} == {"config_hash", "variant_hash"}
    study.git("commit", "--allow-empty", "--message", "Later")
    later = hashes(study.run())
    assert {key for key in first if later[key] != edited[key]} == {"config_hash", "task_hash"}


def test_rows_are_saved_as_they_end_and_a_resumed_run_keeps_its_commit(study):
    study.tasks({"id": "a"}, {"id": "b"})
    study.agent(f'cat app.py; [ "$AGENT_EVAL_CASE" = a ] || [ -e {study.root}/go ] || sleep 60')
    process = study.start("run")
    eventually(lambda: "b" in study.calls and list(study.root.glob(".context-eval/runs/*/results.jsonl")))
    process.kill()
    study.wait(process)
    study.commit({"app.py": "later\n"})
    study.write({"go": ""})
    run = study.run("--resume")
    assert (run.exit_code, study.calls, printed(run, "b__v")) == (0, ["a", "b", "b"], "one\ntwo\n"), run
    assert os.listdir(study.temporary) == []


def test_telemetry_goes_through_the_variable_or_the_placeholder_and_secrets_stay_out(study):
    study.env["MY_TOKEN"] = "secret-0123456789"
    study.agent(
        """echo '{"prompt_tokens": 5}' > "$1"; echo "[$CONTEXT_EVAL_TELEMETRY_FILE]"
        echo $MY_TOKEN | tee "$2/note" leak"""
    )
    telemetry = {"collector": "json-file", "file": "usage/mine.json", "environment_variable": None}
    study.tasks({"hard_evaluation": {"command_checks": [{"label": "c", "command": "cat leak"}]}, "soft_evaluation": {}})
    agent = {"command": "sh {config_dir}/agent.sh {telemetry_file} {output_dir}", "telemetry": telemetry}
    run = study.run(agent=agent, evaluation={"commands": ["cat leak"]})
    assert [run.row[key] for key in ("telemetry_status", "prompt_tokens", "total_tokens")] == ["collected", 5, None]
    assert (printed(run).startswith("[]"), run.read("artifacts/t__v/note")) == (True, "[REDACTED:MY_TOKEN]\n")
    assert ("secret-0123456789" in run.stored, run.row["redacted"]) == (False, ["MY_TOKEN"])
