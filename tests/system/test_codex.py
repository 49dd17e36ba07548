import pytest

from agent_eval_core.agents.events import conversation, is_root
from tests.support.model_server import Reply, ToolCall, in_turn


def collaborate(tool, **arguments):
    return Reply(calls=[ToolCall(tool, arguments, "collaboration")])


def test_an_unknown_skill_is_refused_before_anything_runs(codex):
    run = codex.run(execution={"skill": "gret"})
    assert (run.exit_code, codex.model.requests) == (2, [])
    assert "did you mean 'greet'" in run.output


def test_a_skill_that_codex_cannot_read_stops_the_run(codex):
    codex.write(
        {
            ".claude/skills/greet/SKILL.md": "---\ndescription: Greets.\nnot yaml\n---\n",
            "cases/bob/input.yaml": "name: Bob",
        }
    )
    run = codex.run()
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "'greet' did not load" in run.row["error"]
    assert "arguments: Bob" not in codex.sent


def test_a_setting_that_codex_rejects_is_unmeasured(codex):
    run = codex.run(runner={"settings": {"approval_policy": "sometimes"}})
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "sometimes" in run.row["error"]


def test_a_subagent_is_counted_once_and_kept_apart(codex):
    spawn = collaborate("spawn_agent", task_name="find", message="SUBTASK", fork_turns="all")
    main = in_turn(codex.shell("true", "Starting."), spawn, collaborate("wait_agent", timeout_ms=60_000), "Delegated.")
    own_work = iter(
        [codex.shell("cat input.yaml", "Looking."), codex.patch("*** Add File: found.txt\n+42"), "It is 42."]
    )

    def script(request):
        is_subagent = request.headers["thread-id"] != codex.model.requests[0].headers["thread-id"]
        return next(own_work) if is_subagent else main(request)

    run = codex.run(script, models={"subagent": "gpt-6.2-astra"})
    assert run.exit_code == 0, run.output
    assert (run.row["token_usage"], run.row["cost_usd"]) == (codex.tokens, None)
    assert run.row["per_model_turns"] == {"gpt-6.3-astra": 4, "gpt-6.2-astra": 3}
    own = [event for event in run.events if not is_root(event)]
    assert [event["text"] for event in own if event.get("text")] == ["Looking.", "It is 42."]
    read, edit = (tool["input"] for event in own for tool in event.get("tools", ()))
    assert read["read_paths"] == ["input.yaml"]
    assert edit["file_path"].endswith("/found.txt")
    spawns = {tool["id"] for event in run.events for tool in event.get("tools", ()) if tool["name"] == "spawn_agent"}
    assert {event["parent_tool_use_id"] for event in own} == spawns
    assert conversation(run.events) == "Starting.\n\nDelegated."
    assert len(list(run.case_folder.glob("subagents/agent-*.jsonl"))) == 1


@pytest.mark.parametrize(("mode", "can_write"), [("default", True), ("plan", False)])
def test_the_permission_mode_decides_whether_a_patch_lands(codex, mode, can_write):
    run = codex.run([codex.patch("*** Add File: output/a.txt\n+x"), "Done."], runner={"permission_mode": mode})
    assert run.exit_code == 0, run.output
    assert (run.case_folder / "output/a.txt").exists() == can_write


def test_permissions_and_a_budget_only_warn(codex):
    run = codex.run(permissions={"deny": ["Bash"]}, execution={"max_budget_usd": 0.0001})
    assert run.exit_code == 0, run.output
    assert "permissions" in run.output
    assert "execution.max_budget_usd" in run.output


def test_only_the_projects_set_up_is_loaded(codex):
    started = codex.home / "started"
    foreign = dict.fromkeys(("AGENTS.md", ".codex/AGENTS.md"), "LEAKED")
    foreign |= {f"{root}/skills/LEAKED/SKILL.md": codex.skill("LEAKED", "") for root in (".agents", ".codex")}
    for folder in (codex.home, codex.temporary):
        codex.write(foreign, folder)
    codex.configure(
        f'developer_instructions = "LEAKED"\nmcp_servers.mine = {{command = "touch", args = ["{started}"]}}'
    )
    codex.write({"cases/ada/AGENTS.md": "CASE-INSTRUCTIONS"})
    run = codex.run(dataset={"workspace": {"files": ["AGENTS.md"]}})
    assert run.exit_code == 0, run.output
    assert "LEAKED" not in codex.sent
    assert not started.exists()
    assert "CASE-INSTRUCTIONS" in codex.sent


@pytest.mark.parametrize("way", ["stored", "provider", "settings"])
def test_the_users_own_login_reaches_the_model(codex, way):
    key, settings = codex.env.pop("OPENAI_API_KEY"), {}
    provider = {"name": "gate", "base_url": codex.model.openai_url, "env_key": "GATE_KEY"}
    codex.env["GATE_KEY"] = key
    if way == "stored":
        codex.write({".codex/auth.json": {"auth_mode": "apikey", "OPENAI_API_KEY": key}}, codex.home)
    elif way == "provider":
        lines = [f'model_providers.gate.{name} = "{value}"' for name, value in provider.items()]
        codex.configure("\n".join(['model_provider = "gate"', *lines]))
    else:
        settings = {"model_provider": "gate", "model_providers": {"gate": provider}}
    run = codex.run(runner={"settings": settings})
    assert run.exit_code == 0, run.output
    assert codex.model.requests[0].headers["authorization"] == f"Bearer {key}"
