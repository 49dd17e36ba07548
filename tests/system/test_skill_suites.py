"""A skill's own `evals.json` and trigger set, and `--ablate`, with the real agents."""

import json

import yaml

from tests.support.model_server import Reply, call, verdict


def summary(run):
    return yaml.safe_load((run.folder / "summary.yaml").read_text())


def test_evals_json_runs_from_the_skills_folder_against_a_control(claude):
    evals = [
        {
            "id": 1,
            "prompt": "Greet Ada",
            "files": ["evals/files/name.txt"],
            "expectations": ["It says HELLO", "It is kind"],
        },
        {"id": 2, "prompt": "Greet Bob", "expected_output": "THE-ANSWER", "assertions": ["It says HELLO"]},
    ]
    claude.root = claude.root / ".claude/skills/greet"
    claude.write({"evals/evals.json": {"skill_name": "greet", "evals": evals}, "evals/files/name.txt": "Ada"})
    claude.env["EVAL_JUDGE_MODEL"] = "claude-sonnet-4-6"
    claude.model.analyses = []

    def script(request):
        if "Decide whether this statement" in request.text:
            return verdict(passed="Hello there" in request.text or "It is kind" in request.text)
        if not request.tool_results:
            return call("Bash", command="find . -type f -not -path './.git/*'")
        return "Hello there" if "GREETING-RULES" in request.text else "Hi"

    run = claude.run_project(script, "--ablate")
    values = {row["case_id"]: row["verdicts"]["expectations"]["value"] for row in run.rows}
    assert (run.exit_code, values) == (
        0,
        {f"{n}__{side}-skill": side == "with" for n in (1, 2) for side in ("with", "without")},
    ), run.output
    assert run.rows[1]["verdicts"]["expectations"]["rationale"].startswith("1 of 2 met\n✗ It says HELLO")
    listed = [
        next(
            each["content"]
            for each in json.loads((run.folder / f"cases/{name}/events.json").read_text())
            if each["type"] == "tool_result"
        )
        for name in values
    ]
    assert [sorted(text.split()) for text in listed[:2]] == [
        ["./.claude/skills/greet/SKILL.md", "./evals/files/name.txt", "./input.yaml"],
        ["./evals/files/name.txt", "./input.yaml"],
    ]


def test_a_trigger_set_gives_precision_and_recall_at_any_parallelism_with_the_skill_installed_too(claude):
    queries = {
        "FIRE say hi": True,
        "FIRE welcome her": True,
        "wave": True,
        "FIRE add 2 and 2": False,
        "sort it": False,
        "nod": True,
    }
    claude.write(
        {".claude/skills/greet/evals/triggers.json": [{"query": q, "should_trigger": s} for q, s in queries.items()]}
    )
    claude.write({".claude/skills/greet/SKILL.md": claude.skill("greet", "USERS-OWN")}, claude.home)

    def script(request):
        steps = [call("Bash", command="ls"), *([call("Skill", skill="greet")] if "FIRE" in request.text else [])]
        return [*steps, Reply("Done.")][len(request.tool_results)]

    for parallelism in (1, 6):
        run = claude.run_project(
            script, "--config", ".claude/skills/greet/evals/triggers.json", "--parallelism", str(parallelism)
        )
        figures = summary(run)["judges"]["triggered"]
        assert (run.exit_code, round(figures["precision"], 2), figures["recall"]) == (1, 0.67, 0.5), run.output
    assert ("GREETING-RULES" in claude.sent, "USERS-OWN" in claude.sent, "should_trigger" in claude.sent) == (
        True,
        False,
        False,
    )


def test_a_control_hears_nothing_of_the_skill(agent):
    agent.run()
    agent.model.requests.clear()
    run = agent.run_project(("Done.",), "--ablate", "--reuse", str(max(agent.root.glob("eval/runs/*/*/"))))
    assert [(row["outcome"], bool(row["reused_from"])) for row in run.rows] == [
        ("completed", True),
        ("completed", False),
    ]
    assert ("Ada" in agent.sent, "GREETING-RULES" in agent.sent, "The greet skill" in agent.sent) == (
        True,
        False,
        False,
    )
