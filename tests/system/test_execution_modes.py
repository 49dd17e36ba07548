"""Batch mode, steps and the cost limit, with the real Claude Code."""

from tests.support.model_server import Reply, ToolCall, in_turn


def test_a_batch_is_scored_case_by_case_and_each_case_gets_its_own_subagent(claude):
    claude.write({"cases/bob/input.yaml": "name: Bob", "cases/bob/annotations.yaml": "greeting: Hello, Bob"})

    def delegate(n):
        task = {"description": "greet", "prompt": f"Unlike G-9, you do ID=G-{n} only", "run_in_background": False}
        return ToolCall("Agent", {**task, "subagent_type": "general-purpose"})

    def script(request):
        if "GREETING-RULES" in request.text:
            return in_turn(Reply(calls=[delegate(2), delegate(1)]), "All done.")(request)
        n = 1 if "ID=G-1" in request.text else 2
        greet = f"sed -n '{n}s/.*: /Hello, /p' batch.yaml > output/G-{n}.txt"
        return in_turn(claude.shell(greet), f"Greeted {n}.")(request)

    check = "return outputs['output_content'].strip() == annotations['greeting'], outputs['conversation']"
    run = claude.run(
        script,
        execution={"mode": "batch", "arguments": "batch.yaml"},
        outputs=[{"path": "output", "batch_pattern": "G-{n}"}],
        judges=[{"name": "greeted", "check": check}],
    )
    verdicts = [row["verdicts"]["greeted"] for row in run.rows]
    assert [(each["value"], each["rationale"]) for each in verdicts] == [(True, "Greeted 1."), (True, "Greeted 2.")]
    assert {kind: sum(row["token_usage"][kind] for row in run.rows) for kind in claude.tokens} == claude.tokens


def test_two_steps_are_scored_together_and_apart(agent):
    steps = [
        {"id": "draft", "skill": "greet", "arguments": "{name}"},
        {"id": "review", "prompt": "Review {{ steps.draft.files[0] }}, of which you said: {{ steps.draft.output }}"},
    ]
    script = [
        agent.shell("echo Hello > output/a.txt"),
        "Drafted.",
        agent.shell("echo Ada >> output/a.txt"),
        "Reviewed.",
    ]
    judges = [
        {"name": "whole", "check": "return outputs['output_content'] == 'Hello\\nAda\\n', outputs['conversation']"},
        {"name": "draft", "step": "draft", "check": "return outputs['num_turns'] == 2, outputs['conversation']"},
    ]
    run = agent.run(script, execution={"skill": None, "arguments": None, "steps": steps}, judges=judges)
    verdicts = run.row["verdicts"].values()
    assert [(each["value"], each["rationale"]) for each in verdicts] == [(True, "Reviewed."), (True, "Drafted.")]
    assert "Review output/a.txt, of which you said: Drafted." in agent.sent
    assert (run.row["token_usage"], run.row["num_turns"]) == (agent.tokens, 4)


def test_the_runs_cost_limit_stops_an_agent_that_is_still_working(claude):
    budget = {"openrouter": {"budget": {"run_usd": 0.003}}}
    run = claude.run([claude.shell("true")] * 20 + ["Done."], models={"providers": budget})
    assert (run.exit_code, run.row["error"]) == (3, "stopped: the run reached its cost limit of $0.003")
    assert len(claude.model.requests) < 10
