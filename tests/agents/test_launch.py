"""What each program is given: arguments, settings, variables and prompt."""

import json
import tomllib
from pathlib import Path

import pytest

from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.codex.agent import Codex
from agent_eval_core.agents.streaming_agent import NOTICE

AWKWARD = 'say "hi" `id` $(id) {x} \\n é\n--help '


def settings_of(call):
    return json.loads(Path(call.option("--settings")).read_text())


def hook(command):
    return {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_only_listed_variables_are_inherited_and_the_configs_win(bench, monkeypatch, kind):
    for name in ("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "CLAUDECODE", "HTTPS_PROXY", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, "caller")
    env = bench.run(bench.agent(kind), env={"SSL_CERT_FILE": "config", "EXTRA": "config"}).env
    assert not env.keys() & {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "CLAUDECODE"}
    assert (env["HTTPS_PROXY"], env["SSL_CERT_FILE"], env["EXTRA"]) == ("caller", "config", "config")


FOR_BOTH = "USER SHELL LANG LC_ALL TERM MLFLOW_TRACKING_URI MLFLOW_EXPERIMENT_NAME AGENT_EVAL_RUNS_DIR"
FOR_CLAUDE = """
    ANTHROPIC_VERTEX_PROJECT_ID ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL CLOUD_ML_REGION
    ANTHROPIC_DEFAULT_HAIKU_MODEL CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_AUTO_COMPACT_WINDOW GOOGLE_CLOUD_PROJECT
    CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
    CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE
"""
FOR_CODEX = "OPENAI_ORG_ID OPENAI_ORGANIZATION OPENAI_PROJECT OPENAI_MODEL CODEX_API_KEY"


@pytest.mark.parametrize(("kind", "own"), [(ClaudeCode, FOR_CLAUDE), (Codex, FOR_CODEX)], ids=["claude", "codex"])
def test_the_variables_of_the_format_are_inherited(bench, monkeypatch, kind, own):
    variables = dict.fromkeys(f"{FOR_BOTH} {own}".split(), "C")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert bench.run(bench.agent(kind)).env.items() >= variables.items()


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "auto", "dontAsk"])
def test_claude_gets_the_permission_mode(bench, mode):
    assert bench.run(bench.agent(ClaudeCode, {"permission_mode": mode})).option("--permission-mode") == mode


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_prompt_arrives_unchanged(bench, kind):
    assert bench.run(bench.agent(kind), text=AWKWARD).prompt.endswith(AWKWARD)


def test_claude_keeps_the_users_login_and_nothing_else(bench, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    variables = {"CLAUDE_CODE_USE_BEDROCK": 1, "ANTHROPIC_AUTH_TOKEN": "from-settings", "MY_TOOL": "x"}
    bench.write({".claude/settings.json": {"apiKeyHelper": "key.sh", "env": variables, **hook("mine")}}, bench.home)
    agent = bench.agent(ClaudeCode)
    call = bench.run(agent)
    assert call.env.items() >= {"AWS_PROFILE": "work", "ANTHROPIC_AUTH_TOKEN": "from-settings"}.items()
    assert "MY_TOOL" not in call.env
    assert settings_of(call)["apiKeyHelper"] == "key.sh"
    assert not settings_of(call).keys() & {"env", "hooks"}
    assert agent.login_variables()["ANTHROPIC_AUTH_TOKEN"] == "from-settings"


def test_claude_settings_are_layered(bench):
    bench.write({".claude/settings.json": {"permissions": {"allow": ["Bash(ls)"]}, "model": "x", **hook("project")}})
    permissions = {
        "allow": ["Bash(ls)", {"path": "out/", "tools": ["Write", "Edit", "Bash"]}],
        "deny": ["Read(//etc/**)", {"path": "/eval/", "tools": ["Bash"]}],
    }
    own = {"permissions": {"allow": ["Skill"]}, "env": {"MODE": True}, **hook("runner")}
    call = bench.run(bench.agent(ClaudeCode, {"settings": own}, permissions))
    settings = settings_of(call)
    assert settings["permissions"] == {
        "additionalDirectories": [call.env["CLAUDE_CODE_TMPDIR"]],
        "allow": ["Bash(ls)", "Edit(out/**)", "Skill"],
        "deny": ["Read(//etc/**)", f"Read(/{call.workspace}/eval/**)", f"Edit(/{call.workspace}/eval/**)"],
    }
    assert [entry["hooks"][0]["command"] for entry in settings["hooks"]["Stop"]] == ["project", "runner"]
    assert not settings.keys() & {"env", "model"}
    assert call.env["MODE"] == "true"
    assert str(bench.root) not in json.dumps([settings, call.arguments])


def test_the_projects_hooks_can_be_left_out(bench):
    bench.write({".claude/settings.json": hook("project")})
    assert "hooks" not in settings_of(bench.run(bench.agent(ClaudeCode, project_hooks=False)))


def test_in_the_repository_nothing_is_staged_and_the_projects_hooks_cannot_be_left_out(bench):
    bench.write({".claude/settings.json": hook("project"), "p/.claude-plugin/plugin.json": {"name": "p"}})
    agent = bench.agent(ClaudeCode, plugins=["p"], in_repository=True, project_hooks=False)
    assert agent.staged() == {}
    assert [(problem.key, problem.is_warning) for problem in agent.check({})] == [("execution.project_hooks", True)]


def test_claude_gets_the_system_prompt_before_the_notice(bench):
    call = bench.run(bench.agent(ClaudeCode, {"system_prompt": "Be brief.", "permission_mode": "plan"}))
    assert call.option("--append-system-prompt") == f"Be brief.\n\n{NOTICE}"
    assert call.option("--permission-mode") == "plan"


@pytest.mark.parametrize(("kind", "model"), [(ClaudeCode, "anthropic:/opus"), (Codex, "openai:/opus")])
def test_the_programs_own_provider_may_be_named(bench, kind, model):
    agent = bench.agent(kind, model=model, subagent_model=model)
    call = bench.run(agent)
    assert (list(agent.check({})), call.option("--model")) == ([], "opus")
    assert model not in str([call.arguments, call.env])


def test_codex_settings_are_toml_values(bench):
    servers = {"a.b": {"args": ["x", {"é\n": 1.5}]}}
    settings = {"a.flag": True, "table": {"text": AWKWARD}, "servers": servers, "model_reasoning_effort": "low"}
    arguments = bench.run(bench.agent(Codex, {"settings": settings, "effort": "high"})).arguments
    pairs = (arguments[index + 1].split("=", 1) for index, word in enumerate(arguments) if word == "-c")
    given = {key: tomllib.loads(f"v = {value}")["v"] for key, value in pairs}
    expected = {"a.flag": True, "table.text": AWKWARD, "servers": servers, "model_reasoning_effort": "high"}
    assert {key: given[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("mode", "word"),
    [
        (None, "workspace-write"),
        ("plan", "read-only"),
        ("bypassPermissions", "--dangerously-bypass-approvals-and-sandbox"),
    ],
)
def test_the_permission_mode_picks_the_codex_sandbox(bench, mode, word):
    assert word in bench.run(bench.agent(Codex, {"permission_mode": mode})).arguments


def test_codex_keeps_the_users_login_and_nothing_else(bench, monkeypatch):
    for name in ("GATE_KEY", "GATE_TEAM", "UNUSED_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "caller")
    config = """
        model_provider = "gate"
        developer_instructions = "mine"
        model_providers.gate = {env_key = "GATE_KEY", env_http_headers = {team = "GATE_TEAM"}}
        model_providers.other = {env_key = "UNUSED_KEY"}
    """
    files = {".codex/config.toml": config, ".codex/auth.json": "old", ".agents/skills/a": "", ".gitconfig": ""}
    bench.write(files, bench.home)
    then = 'ls -A "$HOME" > home; cp "$CODEX_HOME/config.toml" .; printf renewed > "$CODEX_HOME/auth.json"'
    call = bench.run(bench.agent(Codex), then=then)
    assert call.env.keys() & {"GATE_KEY", "GATE_TEAM", "UNUSED_KEY", "CODEX_API_KEY"} == {"GATE_KEY", "GATE_TEAM"}
    assert (call.workspace / "home").read_text().split() == [".gitconfig"]
    assert tomllib.loads((call.workspace / "config.toml").read_text()).keys() == {"model_provider", "model_providers"}
    assert (bench.home / ".codex/auth.json").read_text() == "renewed"
    assert (bench.home / ".gitconfig").exists()
    assert not Path(call.env["HOME"]).exists()
