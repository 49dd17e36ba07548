import json


def test_the_files_that_programs_read(project):
    usage = {"cost_usd": 0.5, "num_turns": 2, "token_usage": {"input": 100, "output": 100, "cache_read": 300}}
    project.write({"a.json": json.dumps(usage), "b.json": json.dumps({"num_turns": 8})})
    project.agent(f"cp {project.root}/$1.json output/metrics.json; [ $1 = a ] && echo x > extra || exit 7")
    project.checks(
        yes="return True, 'no'", skips="return None, 'why'", breaks="raise OSError('how')", size="return 2.5"
    )
    run = project.run("--run-id", "first", thresholds={"size": {"min_mean": 2}})

    summary = run.summary
    assert list(summary) == ["run_id", "gate", "trials", "judges", "aggregated", "run_metrics", "per_case"]
    assert summary["trials"] == {"planned": 2, "completed": 1, "agent_failed": 1, "unmeasured": 0}
    assert summary["aggregated"] == summary["judges"]
    assert summary["judges"]["breaks"] == {
        **dict.fromkeys(("mean", "pass_rate", "interval")),
        "planned_cases": 2,
        "scored_cases": 0,
        "skipped_cases": 0,
        "errored_cases": 2,
        "unmeasured_cases": 0,
    }
    assert summary["gate"]["checks"][-1] == {
        "judge": "size",
        "rule": "min_mean",
        "limit": 2,
        "value": 2.5,
        "status": "held",
        "reason": "mean 2.5 over 2 scored, needs 2",
    }
    assert summary["per_case"]["a"] == {
        "yes": {"value": True, "rationale": "no", "judge_type": "check"},
        "skips": {"value": None, "rationale": "why", "judge_type": "check"},
        "breaks": {"value": None, "error": "OSError: how (check, line 1)", "judge_type": "check"},
        "size": {"value": 2.5, "judge_type": "check"},
    }
    assert summary["run_metrics"] == {
        "cost_per_turn_usd": 0.25,
        "output_tokens_per_turn": 50,
        "cache_hit_rate": 0.75,
        "cost_per_mtok_usd": 1000,
    }

    result = json.loads(run.read("run_result.json"))
    expected = {**usage, "num_turns": 10, "exit_code": 7, "num_cases": 2, "agent": "cli", "execution_mode": "case"}
    assert {name: result[name] for name in expected} == expected
    assert result["eval_params"].items() >= {"timeout_s": 60, "skill_args": "{word}", "max_budget_usd": 100}.items()
    assert result["wall_clock_s"] == json.loads(run.read("run_metadata.json"))["wall_clock_s"]
    assert [(each["exit_code"], each["cost_usd"]) for each in result["per_case"].values()] == [(0, 0.5), (7, None)]
    assert json.loads(run.read("collection.json")) == {"a": {"output": 1, "_modified": 1}, "b": {"output": 1}}
    assert "$0.50 (unknown for 1 trial)" in run.stdout


def test_the_hook_models_spend_counts_with_the_judges_and_a_note_is_shown(project):
    run = project.run("--run-id", "x", "--cases", "a")
    row = run.row | {"hook_usage": {"calls": 2, "cost_usd": 0.25}, "notes": ["A question got its first option"]}
    project.write({run.folder / "results.jsonl": json.dumps(row) + "\n"})
    assert project.call("report", "x").exit_code == 0
    assert (run.summary["judge_usage"]["calls"], run.summary["judge_usage"]["cost_usd"]) == (2, 0.25)
    result = json.loads(run.read("run_result.json"))
    assert (result["cost_usd"], result["per_case"]["a"]["hook_usage"]["cost_usd"]) == (None, 0.25)
    for text in (project.call("show", "x").stdout, run.read("report.html"), run.read("report.md").replace("\\", "")):
        assert "A question got its first option (1 trial)" in text
