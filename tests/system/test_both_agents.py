"""What holds for Claude Code and for Codex alike."""

import psutil
import pytest

from tests.support.model_server import http_error, in_turn

JUDGES = [
    {"name": "wrote", "check": "return outputs['files']['output/hello.txt'] == annotations['greeting'] + '\\n', ''"},
    {"name": "edited", "check": "return outputs['modified_files'] == {'guests.txt': 'Bob\\nAda\\n'}, ''"},
    {"name": "said", "check": "return outputs['conversation'] == 'Writing.\\n\\nGreeted.', ''"},
]


def test_a_skill_writes_and_edits_and_is_scored(agent):
    agent.write({"cases/ada/guests.txt": "Bob\n"})
    work = [agent.shell("echo Hello, Ada > output/hello.txt", "Writing."), agent.shell("echo Ada >> guests.txt")]
    run = agent.run([*work, "Greeted."], judges=JUDGES, dataset={"workspace": {"files": ["guests.txt"]}})
    assert run.exit_code == 0, run.output
    assert [run.row["verdicts"][judge["name"]]["value"] for judge in JUDGES] == [True, True, True]
    assert (run.row["token_usage"], run.row["num_turns"]) == (agent.tokens, 3)
    assert run.row["model"] == agent.model.requests[0].model
    assert "GREETING-RULES" in agent.model.requests[0].text


def test_parallel_trials_each_keep_their_own_tokens(agent):
    agent.write({f"cases/{name}/input.yaml": f"name: {name}" for name in ("bob", "cy")})
    run = agent.run(in_turn(agent.shell("true"), "Done."), execution={"parallelism": 3})
    assert [row["num_turns"] for row in run.rows] == [2, 2, 2]
    assert {kind: sum(row["token_usage"][kind] for row in run.rows) for kind in agent.tokens} == agent.tokens


def test_a_prompt_and_a_system_prompt_and_the_effort_reach_the_model(agent):
    prompt = 'Say "hi" to `{name}` $(now)'
    runner = {"system_prompt": "BE-BRIEF", "effort": "xhigh"}
    run = agent.run(execution={"skill": None, "arguments": None, "prompt": prompt}, runner=runner)
    assert run.exit_code == 0, run.output
    assert prompt.format(name="Ada") in agent.sent
    assert "BE-BRIEF" in agent.sent
    assert "GREETING-RULES" not in agent.sent
    assert agent.effort(agent.model.requests[0]) == "xhigh"


@pytest.mark.parametrize("skill", ["demo:wave", "wave", "waving", "loose"])
def test_a_skill_is_found_by_any_of_its_names(agent, skill):
    agent.write(
        {
            "a/plugin/.claude-plugin/plugin.json": {"name": "other"},
            "b/plugin/.claude-plugin/plugin.json": {"name": "demo", "skills": "./more"},
            "b/plugin/more/wave/SKILL.md": agent.skill("waving", "RULES-OF-PLUGIN"),
            "skills/loose/SKILL.md": agent.skill("loose", "RULES-OF-LOOSE"),
        }
    )
    run = agent.run(execution={"skill": skill}, runner={"plugin_dirs": ["a/plugin", "b/plugin"]})
    assert run.exit_code == 0, run.output
    assert ("RULES-OF-LOOSE" if skill == "loose" else "RULES-OF-PLUGIN") in agent.sent


@pytest.mark.parametrize("status", [400, 429])
def test_an_api_error_is_unmeasured_and_keeps_what_was_spent(agent, status):
    agent.env["CLAUDE_CODE_MAX_RETRIES"] = "0"  # Codex does not retry these
    run = agent.run([agent.shell("true"), http_error(status)])
    assert (run.exit_code, run.row["outcome"], run.row["exit_code"]) == (3, "unmeasured", 1)
    assert "model API error" in run.row["error"]
    assert run.row["token_usage"] == agent.tokens
    assert not any(event.get("text") for event in run.events)


def test_a_timeout_spent_on_api_errors_is_unmeasured(agent):
    run = agent.run([http_error(500)], execution={"timeout": 10})
    assert (run.exit_code, run.row["outcome"], run.row["exit_code"]) == (3, "unmeasured", -1)


def test_a_timeout_keeps_the_trace_and_the_tokens_and_leaves_no_process(agent):
    command = "setsid sleep 98761 & touch output/started; sleep 98762"
    run = agent.run(in_turn(agent.shell(command, "Waiting."), agent.shell("sleep 98762")), execution={"timeout": 8})
    assert (run.exit_code, run.row["outcome"], run.row["exit_code"]) == (1, "agent_failed", -1)
    assert (run.case_folder / "output/started").exists()
    assert "Waiting." in [event.get("text") for event in run.events]
    assert any(command in tool["input"]["command"] for event in run.events for tool in event.get("tools", ()))
    assert run.row["token_usage"] == agent.tokens
    places = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
    assert not [place for place in places if place.startswith(str(agent.temporary))]


def test_an_agent_that_prints_its_environment_gets_no_credential_stored(agent):
    agent.env |= {"SERVICE_TOKEN": "passed-on-0123456789", "OTHER_TOKEN": "kept-back-0123456789"}
    script = [agent.shell("env | tee output/env.txt"), "Done."]
    run = agent.run(script, execution={"env": {"SERVICE_TOKEN": "$SERVICE_TOKEN"}})
    assert run.exit_code == 0, run.output
    assert "passed-on-0123456789" in agent.sent
    assert "kept-back-0123456789" not in agent.sent
    assert "passed-on-0123456789" not in run.stored
    assert agent.key not in run.stored
    assert "SERVICE_TOKEN" in run.row["redacted"]
    left = [path for path in (*agent.home.rglob("*"), *agent.temporary.rglob("*")) if path.is_file()]
    assert not [path for path in left if b"passed-on-0123456789" in path.read_bytes()]


def test_reading_the_annotations_makes_the_trial_unmeasured(agent):
    run = agent.run([agent.shell(f"cat {agent.root}/cases/ada/annotations.yaml"), "Done."])
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "annotations.yaml" in run.row["error"]


def test_an_openrouter_model_is_reached_with_its_own_key(agent):
    models = {"skill": "openrouter:/author/slug"}
    refused = agent.run(models=models)
    assert refused.exit_code == 2
    assert "models.skill: author/slug needs OPENROUTER_API_KEY" in refused.output
    agent.env |= {"OPENROUTER_API_KEY": "router-key-0123", "OPENROUTER_BASE_URL": f"{agent.model.url}/router/v1"}
    run = agent.run(models=models)
    assert run.exit_code == 0, run.output
    seen = {(each.path.split("/")[1:3] == ["router", "v1"], each.model) for each in agent.model.requests}
    assert seen == {(True, "author/slug")}
    assert agent.model.requests[0].headers["authorization"] == "Bearer router-key-0123"
    assert (run.row["token_usage"], run.row["cost_usd"]) == (agent.tokens, None)
