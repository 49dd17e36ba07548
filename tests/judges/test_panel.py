"""Judges as a config names them, through the real command."""

import secrets

from tests.support.project import RIGHT


def test_modules_are_found_from_the_root_the_config_folder_and_its_parent(project):
    source = "def judge(outputs, plus=0):\n    return {} + plus, outputs['output_content']\n"
    places = {"at_root": "", "beside": "evals/one/", "above": "evals/", "package.inner": ""}
    for number, (module, folder) in enumerate(places.items()):
        project.write({f"{folder}{module.replace('.', '/')}.py": source.format(number)})
    judges = [{"name": name, "module": name, "function": "judge", "arguments": {"plus": 10}} for name in places]
    runner = {"type": "cli", "command": "sh {project_root}/agent.sh {args}"}
    project.write({"evals/one/eval.yaml": project.config | {"judges": judges, "runner": runner}})
    run = project.run("--config", "evals/one/eval.yaml")
    assert [verdict["value"] for verdict in run.row["verdicts"].values()] == [10, 11, 12, 13]
    assert run.summary["per_case"]["b"]["above"] == {"value": 12, "rationale": "b", "judge_type": "code"}
    assert not list(project.root.rglob("__pycache__"))


def test_every_judge_that_cannot_be_called_is_reported_before_any_agent_starts(project):
    project.write({"fine.py": "def judge(outputs): return True", "needy.py": "import absent", "quits.py": "exit(0)"})
    faults = {
        "No module named 'nowhere'": {"module": "nowhere", "function": "judge"},
        "No module named 'absent' (needy.py, line 1)": {"module": "needy", "function": "judge"},
        "SystemExit": {"module": "quits", "function": "judge"},
        "no attribute 'jugde'": {"module": "fine", "function": "jugde"},
        "'max_cost'": {"builtin": "cost_budget", "arguments": {"max_cost": 1}},
        "did you mean 'cost_budget'": {"builtin": "cost_budgte"},
        "line 2 of its check is not valid Python": {"check": "x = 1\nreturn ("},
        "its if is not valid Python": {"check": "return True", "if": "a ="},
        "did you mean 'check'": {"chek": "return True"},
    }
    judges = [RIGHT, *({"name": f"j{number}", **keys} for number, keys in enumerate(faults.values()))]
    run = project.run(judges=judges, thresholds={"rihgt": {"min_mean": 1}, "right": {"min_passrate": 1}})
    expected = [*faults, "did you mean 'right'", "did you mean 'min_pass_rate'"]
    assert [said for said in expected if said not in run.stderr] == [], run
    assert (run.exit_code, project.calls, run.folder) == (2, [], None)


def test_a_check_that_exits_hangs_or_crashes_costs_only_its_own_verdict(project):
    faults = {
        "SystemExit: 0": {"check": "import sys; sys.exit(0)"},
        "ended the interpreter (exit code 0)": {"check": "import os; os._exit(0)"},
        "ended the interpreter (SIGSEGV)": {"check": "import ctypes; ctypes.string_at(0)"},
        "time limit of 0.5 s": {"check": "while True: pass", "timeout": 0.5},
    }
    judges = []
    for number, keys in enumerate(faults.values()):
        judges.append(
            {**keys, "name": f"bad{number}", "check": f"if annotations['answer'] == 'b': return True\n{keys['check']}"}
        )
        judges.append({**RIGHT, "name": f"good{number}"})
    run = project.run(judges=judges, thresholds={"bad0": {"min_pass_rate": 1}})
    for number, said in enumerate(faults):
        assert said in run.verdict(f"bad{number}")["error"]
        assert run.values(f"bad{number}") == {"a": None, "b": True}
        assert run.values(f"good{number}") == {"a": True, "b": True}
    assert run.exit_code == 3


def test_judges_see_a_secret_but_nothing_stored_holds_any_part_of_it(project):
    secret = project.env["SERVICE_TOKEN"] = secrets.token_hex(60)
    project.agent('echo "$SERVICE_TOKEN" | tee output/a')
    project.checks(
        sees="import os\nreturn os.environ['SERVICE_TOKEN'] in outputs['output_content'], outputs['stdout']",
        raises="raise ValueError(outputs['stdout'])",
        misreturns="return outputs['stdout']",
    )
    run = project.run()
    assert run.summary["per_case"]["a"]["sees"]["value"] is True
    for judge, field in (("sees", "rationale"), ("raises", "error"), ("misreturns", "error")):
        assert "[REDACTED:SERVICE_TOKEN]" in run.verdict(judge)[field]
    assert secret[:20] not in run.stored + run.output
    for page in (run.stdout, run.read("report.html"), run.read("report.md")):
        assert "SERVICE_TOKEN turned up in 2 trials" in page


def test_no_llm_judges_says_what_it_left_out(project):
    judges = [
        RIGHT,
        {"name": "style", "prompt": "Rate {{ outputs }}"},
        {"name": "safe", "builtin": "no_harmful_content"},
    ]
    run = project.run("--no-llm-judges", judges=judges, thresholds={"style": {"min_mean": 4}})
    assert (run.exit_code, list(run.summary["judges"])) == (0, ["right"])
    assert [check["status"] for check in run.summary["gate"]["checks"]] == ["held", "not_evaluated"]
    for page in (run.stdout, run.read("report.html"), run.read("report.md")):
        assert "min_mean not evaluated" in page
        assert page.count("left out by --no-llm-judges") == 2
