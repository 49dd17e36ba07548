import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from agent_eval_core.agents.events import conversation, is_root
from agent_eval_core.llm.ids import ModelId
from agent_eval_core.llm.prices import price
from tests.support.model_server import Reply, call, in_turn

EXAMPLE = Path(__file__).parents[2] / "examples/release-notes"
MCP_SERVER = """
import json, sys
about = {"name": "db", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
    "tools/list": {"tools": [{"name": "ask", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "FROM-THE-SERVER"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
        print(json.dumps(answer), flush=True)
"""


def saying(words):
    """Settings with a hook whose output reaches the model."""
    return {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"echo {words}"}]}]}}


def workspace_of(request):
    return re.search(r"Primary working directory: (.*)", request.text)[1]


def writing(*paths):
    def script(request):
        writes = [call("Write", file_path=f"{workspace_of(request)}/{path}", content="x") for path in paths]
        return in_turn(*writes, "Done.")(request)

    return script


def delegating(subagent, *, in_background):
    spawn = call(
        "Agent", description="d", prompt="SUBTASK", subagent_type="general-purpose", run_in_background=in_background
    )

    def script(request):
        is_subagent = "SUBTASK" in json.dumps(request.body["messages"][0])
        return (subagent if is_subagent else in_turn(spawn, "Delegated."))(request)

    return script


def test_an_unknown_skill_stops_the_run(claude):
    claude.write({"cases/bob/input.yaml": "name: Bob"})
    run = claude.run([Reply("What?", delay=60)], execution={"skill": "gret"})
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "unknown skill 'gret'" in run.row["error"]
    assert "Bob" not in claude.sent


def test_no_login_is_unmeasured(claude):
    del claude.env["ANTHROPIC_API_KEY"]
    run = claude.run()
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "Not logged in" in run.row["error"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cleanupPeriodDays": "often"}, "ignored all its settings"),
        ({"sandbox": {"enabled": "maybe"}}, "did not start"),
    ],
)
def test_settings_that_claude_rejects_are_not_passed_over(claude, settings, words):
    run = claude.run(runner={"settings": settings})
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert words in run.row["error"]


def test_a_plugins_server_and_hook_run_from_its_copy(claude):
    server = {"command": sys.executable, "args": ["${CLAUDE_PLUGIN_ROOT}/server/db.py"]}
    files = {".claude-plugin/plugin.json": {"name": "demo"}, ".mcp.json": {"mcpServers": {"db": server}}}
    claude.write({**files, "server/db.py": MCP_SERVER, "hooks/hooks.json": saying("FROM-THE-HOOK")}, claude.root / "p")
    tool = "mcp__plugin_demo_db__ask"
    run = claude.run([call(tool), "Done."], runner={"plugin_dirs": ["p"]}, permissions={"allow": [tool]})
    assert run.exit_code == 0, run.output
    assert "FROM-THE-SERVER" in claude.sent
    assert "FROM-THE-HOOK" in claude.sent


def test_a_plugin_that_does_not_load_is_unmeasured(claude):
    claude.write({"p/.claude-plugin/plugin.json": {"name": "demo", "version": ["not", "text"]}})
    run = claude.run(runner={"plugin_dirs": ["p"]})
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "a plugin did not load" in run.row["error"]


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagent_is_counted_once_and_kept_apart(claude, in_background):
    script = delegating(in_turn(claude.shell("echo found", "Looking."), "It is 42."), in_background=in_background)
    run = claude.run(script, models={"subagent": "haiku"})
    assert run.exit_code == 0, run.output
    by_model = {model: dict(spent) for model, spent in claude.model.tokens_by_model.items()}
    assert {
        model: {kind: spent[kind] for kind in claude.tokens} for model, spent in run.row["per_model_usage"].items()
    } == by_model
    assert [turns for model, turns in run.row["per_model_turns"].items() if "haiku" in model] == [2]
    assert (run.row["token_usage"], run.row["num_turns"]) == (claude.tokens, len(claude.model.requests))
    own = [event for event in run.events if not is_root(event)]
    assert [event.get("text") or event.get("content") or event["tools"][0]["name"] for event in own] == [
        *("Looking.", "Bash", "found", "It is 42.")
    ]
    assert {event["parent_tool_use_id"] for event in own} == {"call_1_0"}
    assert "42" not in conversation(run.events)
    assert len(list(run.case_folder.glob("subagents/agent-*.jsonl"))) == 1
    assert not list(claude.home.glob(".claude/projects/*"))


def test_a_forked_skill_keeps_its_answer(claude):
    claude.write({".claude/skills/greet/SKILL.md": "---\ndescription: Greets.\ncontext: fork\n---\nGreet them."})
    run = claude.run(in_turn(claude.shell("true"), "Greeted."))
    assert run.exit_code == 0, run.output
    assert (conversation(run.events), run.row["num_turns"], run.row["token_usage"]) == ("Greeted.", 2, claude.tokens)


def test_a_background_subagent_that_is_given_up_on_fails_the_trial(claude):
    claude.env["CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"] = "500"
    run = claude.run(delegating(in_turn(Reply("Late.", delay=600)), in_background=True))
    assert (run.exit_code, run.row["outcome"], run.row["exit_code"]) == (1, "agent_failed", 1)
    assert "background tasks" in run.row["error"]


def test_path_rules_and_the_projects_rules_decide_what_is_denied(claude):
    claude.write({".claude/settings.json": {"permissions": {"allow": ["Edit(/notes/**)"]}}})
    allow, deny = [{"path": "output/", "tools": ["Write"]}], [{"path": "output/locked/", "tools": ["Write"]}]
    run = claude.run(writing("output/a", "notes/b", "output/locked/c", "d"), permissions={"allow": allow, "deny": deny})
    assert run.exit_code == 0, run.output
    assert sorted(Path(denial["tool_input"]["file_path"]).name for denial in run.row["permission_denials"]) == [
        "c",
        "d",
    ]
    assert (run.case_folder / "output/a").exists()
    assert (run.case_folder / "_modified/notes/b").exists()


def test_the_budget_ends_a_trial_that_would_go_on(claude):
    run = claude.run([claude.shell("true")], execution={"max_budget_usd": 0.002})
    assert (run.exit_code, run.row["outcome"]) == (1, "agent_failed")
    assert "budget" in run.row["error"]
    assert run.row["cost_usd"] >= 0.002
    assert run.row["token_usage"] == claude.tokens


@pytest.mark.parametrize("has_claude_md", [True, False])
def test_only_the_projects_set_up_is_loaded(claude, has_claude_md):
    started = claude.home / "started"
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(started)]}}}
    foreign = dict.fromkeys(("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/a.md"), "LEAKED")
    foreign |= {".claude/settings.json": saying("LEAKED"), ".claude.json": servers, ".mcp.json": servers}
    foreign |= {f".claude/skills/{name}/SKILL.md": claude.skill(name, "LEAKED") for name in ("greet", "LEAKED")}
    foreign[".claude/agents/a.md"] = claude.skill("LEAKED", "")
    for folder in (claude.home, claude.temporary):
        claude.write(foreign, folder)
    claude.write(
        {".claude/settings.json": saying("PROJECT-HOOK"), **({"CLAUDE.md": "PROJECT-MD"} if has_claude_md else {})}
    )
    run = claude.run()
    assert run.exit_code == 0, run.output
    assert "LEAKED" not in claude.sent
    assert "file-based memory" not in claude.sent
    assert not started.exists()
    assert "PROJECT-HOOK" in claude.sent
    assert ("PROJECT-MD" in claude.sent) == has_claude_md


@pytest.mark.parametrize("way", ["helper", "settings", "stored"])
def test_the_users_own_login_reaches_the_model(claude, way):
    key, env = claude.env.pop("ANTHROPIC_API_KEY"), {"ANTHROPIC_BASE_URL": claude.env.pop("ANTHROPIC_BASE_URL")}
    stored = {"claudeAiOauth": {"accessToken": key, "expiresAt": 10**13, "scopes": ["user:inference"]}}
    files = {
        "helper": {"settings.json": {"env": env, "apiKeyHelper": f"echo {key}"}},
        "settings": {"settings.json": {"env": {**env, "ANTHROPIC_AUTH_TOKEN": key}}},
        "stored": {"settings.json": {"env": env}, ".credentials.json": stored},
    }
    claude.write(files[way], claude.home / ".claude")
    run = claude.run([claude.shell("env"), "Done."])
    assert run.exit_code == 0, run.output
    assert key in str(claude.model.requests[0].headers)
    assert key not in run.stored


@pytest.mark.parametrize(
    ("project_hooks", "heard"), [(True, ["BY-PROJECT", "BY-RUNNER"]), (False, ["BY-RUNNER"])], ids=["on", "off"]
)
def test_the_projects_hooks_come_after_the_guard_and_before_the_runners(claude, project_hooks, heard):
    """Claude Code starts an event's hooks together, so their order is that of the settings that it is given."""

    def noting(words):
        return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": f"echo {words} >> output/ran"}]}]}}

    claude.write({".claude/settings.json": noting("BY-PROJECT")})
    run = claude.run(
        [claude.shell("""sh -c 'cp "$CLAUDE_CODE_TMPDIR/../settings.json" output/'"""), "Done."],
        execution={"project_hooks": project_hooks},
        runner={"settings": noting("BY-RUNNER")},
        inputs={"tools": [{"input_filters": ["deploy"]}]},
    )
    assert sorted((run.case_folder / "output/ran").read_text().split()) == heard
    given = json.loads((run.case_folder / "output/settings.json").read_text())["hooks"]["PreToolUse"]
    assert [re.search(r"guard_main|BY-\w+", entry["hooks"][0]["command"])[0] for entry in given] == [
        "guard_main",
        *heard,
    ]


@pytest.mark.parametrize(("name", "is_priced"), [("openai/gpt-4o-mini", True), ("nobody/nothing", False)])
def test_an_openrouter_model_gets_its_own_price_and_none_of_the_users_login(claude, name, is_priced):
    stored = {"claudeAiOauth": {"accessToken": claude.key, "expiresAt": 10**13, "scopes": ["user:inference"]}}
    files = {".claude/settings.json": {"apiKeyHelper": f"echo {claude.key}"}, ".claude/.credentials.json": stored}
    claude.write({**files, ".claude.json": {"primaryApiKey": claude.key}}, claude.home)
    claude.env |= {"OPENROUTER_API_KEY": "router-key-0123", "OPENROUTER_BASE_URL": claude.model.openai_url}
    claude.env["ANTHROPIC_CUSTOM_HEADERS"] = f"x-gateway: {claude.key}"
    providers = {"openrouter": {"routing": {"zdr": True, "policy": "cheap"}}}
    run = claude.run(models={"skill": f"openrouter:/{name}", "providers": providers})
    assert (run.exit_code, "routing: policy will not be applied" in run.output) == (0, True), run.output
    assert {str(request.body.get("provider")) for request in claude.model.requests} == {"{'zdr': True}"}
    assert claude.key not in str([request.headers for request in claude.model.requests])
    assert run.row["cost_usd"] == (price(ModelId("openrouter", name), claude.tokens) if is_priced else None)
    assert bool(run.row["cost_usd"]) == is_priced
    assert run.events[-1]["cost_usd"] is None


def test_the_example_passes_when_the_skill_is_followed(claude):
    notes = {
        "1.4.0": "## Features\n- CSV (#41)\n- Quiet (#44)\n## Fixes\n- Time zones (#43)",
        "2.0.0": "## Breaking changes\n- TOML (#52)\n## Features\n- Progress (#53)\n## Fixes\n- Spaces (#50)",
        "2.0.1": "No user-facing changes.",
    }

    def script(request):
        version, workspace = re.search(r"notes for version ([\d.]+\d)", request.text)[1], workspace_of(request)
        changelog = f"{workspace}/CHANGELOG.md"
        return in_turn(
            call("Read", file_path=changelog),
            call("Write", file_path=f"{workspace}/output/notes.md", content=f"# {version}\n{notes[version]}\n"),
            call("Edit", file_path=changelog, old_string="# Changelog\n", new_string=f"# Changelog\n\n## {version}\n"),
            "Done.",
        )(request)

    shutil.rmtree(claude.root)
    shutil.copytree(EXAMPLE, claude.root, ignore=shutil.ignore_patterns("runs"))
    run = claude.run_project(script)
    assert run.exit_code == 0, run.output
    assert [row["permission_denials"] for row in run.rows] == [[], [], []]
