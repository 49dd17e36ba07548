"""What is found, staged and refused before an agent starts."""

import pytest

from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.codex.agent import Codex

MANIFEST = ".claude-plugin/plugin.json"


def skill(name, body=""):
    return f"---\nname: {name}\ndescription: >\n  Does: things\nargument-hint: [a] [b]\n---\n{body}"


def staged(bench, agent):
    return {place: str(source.relative_to(bench.root)) for place, source in agent.staged().items()}


def problems(agent):
    return [(problem.key, problem.is_warning, problem.message) for problem in agent.check({})]


def test_a_plugin_is_staged_with_what_it_needs_and_no_more(bench):
    server = {"mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/server/run"}}}
    needed = {
        MANIFEST: {"name": "demo", "skills": ["./extra", "./skills/a"]},
        ".mcp.json": server,
        "server/run": "",
        "extra/b/SKILL.md": skill("b", 'Read "$CLAUDE_PLUGIN_ROOT"/guides/x.md, not ${CLAUDE_PLUGIN_ROOT}/../y'),
        "guides/x.md": "",
        "skills/a/SKILL.md": skill("a"),
        "hooks/hooks.json": {},
    }
    bench.write({**needed, "eval/cases/1/annotations.yaml": "", "README.md": ""}, bench.root / "demo")
    parts = {MANIFEST, ".mcp.json", "server", "extra", "guides", "skills", "hooks"}
    agent = bench.agent(ClaudeCode, plugins=["demo"])
    assert staged(bench, agent) == {f".staged-plugins/demo/{part}": f"demo/{part}" for part in parts}
    assert problems(agent) == []


def test_a_server_that_runs_in_the_plugins_root_gets_the_whole_plugin(bench):
    server = {"mcpServers": {"db": {"command": "uv", "args": ["--directory", "${CLAUDE_PLUGIN_ROOT}"]}}}
    bench.write({"p/.mcp.json": server, "p/pyproject.toml": "", "p/.env": ""})
    assert set(staged(bench, bench.agent(ClaudeCode, plugins=["p"])).values()) == {"p/.mcp.json", "p/pyproject.toml"}


def test_plugins_with_one_folder_name_do_not_collide(bench):
    bench.write({f"a/plugin/{MANIFEST}": {"name": "a"}, f"b/plugin/{MANIFEST}": {"name": "b"}})
    assert len(bench.agent(ClaudeCode, plugins=["a/plugin", "b/plugin"]).staged()) == 2


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("{", "cannot be read as JSON"),
        ("[]", "must hold a JSON object"),
        ({"skills": 3}, "a path or a list of paths"),
        ({"skills": "../other"}, "not in the plugin"),
        ({"commands": ["./absent"]}, "not in the plugin"),
        ({"name": "other"}, "both named 'other'"),
    ],
)
def test_a_bad_manifest_is_an_error(bench, kind, manifest, words):
    bench.write({f"p/{MANIFEST}": manifest, f"other/{MANIFEST}": {"name": "other"}})
    [(key, is_warning, message)] = problems(bench.agent(kind, plugins=["p", "other"]))
    assert (key, is_warning) == ("runner.plugin_dirs", False)
    assert words in message


@pytest.mark.parametrize(
    ("kind", "setup", "key", "is_warning"),
    [
        (ClaudeCode, {"runner": {"effort": "minimal"}}, "runner.effort", False),
        (ClaudeCode, {"runner": {"settings": {"permission_mode": "plan"}}}, "runner.settings.permission_mode", True),
        (ClaudeCode, {"runner": {"command": "claude"}}, "runner.command", True),
        (ClaudeCode, {"max_budget_usd": 0}, "execution.max_budget_usd", False),
        (ClaudeCode, {"permissions": {"allow": [{"path": "a/", "tools": ["Bash"]}]}}, "permissions.allow[0]", True),
        (ClaudeCode, {"model": "openruter:/a/b"}, "models.skill", False),
        (ClaudeCode, {"model": "openai:/gpt"}, "models.skill", False),
        (ClaudeCode, {"model": "openrouter:/a/b", "subagent_model": "haiku"}, "models.subagent", False),
        (Codex, {"model": "anthropic:/opus"}, "models.skill", False),
        (Codex, {"subagent_model": "openai:/"}, "models.subagent", False),
        (Codex, {"runner": {"effort": "max"}}, "runner.effort", False),
        (
            Codex,
            {"runner": {"settings": {"model_reasoning_effort": "hi"}}},
            "runner.settings.model_reasoning_effort",
            False,
        ),
        (Codex, {"runner": {"settings": {"a": {"b": [None]}}}}, "runner.settings.a.b", False),
        (Codex, {"permissions": {"deny": ["Bash"]}}, "permissions", True),
        (Codex, {"max_budget_usd": 2}, "execution.max_budget_usd", True),
    ],
)
def test_a_mistake_names_its_key(bench, kind, setup, key, is_warning):
    assert [found[:2] for found in problems(bench.agent(kind, **setup))] == [(key, is_warning)]


def test_broken_project_settings_are_an_error(bench):
    bench.write({".claude/settings.json": "{"})
    [(_, is_warning, message)] = problems(bench.agent(ClaudeCode))
    assert not is_warning
    assert "settings.json cannot be read" in message


def test_claude_is_given_a_loose_skill_only_when_it_has_no_other(bench):
    bench.write({"skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": skill("b"), ".claude/skills/b/SKILL.md": ""})
    assert staged(bench, bench.agent(ClaudeCode, skill="a")) == {".claude/skills/a": "skills/a"}
    assert staged(bench, bench.agent(ClaudeCode, skill="b")) == {}


def test_codex_is_given_the_skill_under_test_of_several_with_one_name(bench):
    bench.write({f"{root}/a/SKILL.md": skill("a") for root in ("p/skills", "q/skills", "skills")})
    bench.write({".claude/skills/b/SKILL.md": skill("b")})
    agent = bench.agent(Codex, skill="q:a", plugins=["p", "q"])
    assert staged(bench, agent) == {".agents/skills/a": "q/skills/a", ".agents/skills/b": ".claude/skills/b"}
    assert problems(agent) == []


@pytest.mark.parametrize(("name", "words"), [("gret", "did you mean 'greet'"), ("bare", "needs a description")])
def test_codex_refuses_a_skill_that_it_would_not_load(bench, name, words):
    bench.write({"skills/greet/SKILL.md": skill("greet"), "skills/bare/SKILL.md": "Just a body."})
    [(_, is_warning, message)] = problems(bench.agent(Codex, skill=name))
    assert not is_warning
    assert words in message
