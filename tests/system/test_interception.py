"""Questions and gates, with the real Claude Code."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.support.model_server import call, http_error, in_turn
from tests.system.test_claude_code import MCP_SERVER, delegating, saying, workspace_of

QUESTIONS = {"match": "Questions that the skill asks through AskUserQuestion", "prompt": "BE-FRUGAL"}
NO_DEPLOY = {"match": "Deployments", "input_filters": [r"touch .*deploy"]}
ONLY_STAGING = {"input_filters": ["touch .*ticket"], "env_checks": {"TRACKER": {"must_contain": ["staging"]}}}
GUARD_FOLDER = '"$CLAUDE_CODE_TMPDIR"/../guard'


def question(text, *labels, several=False):
    options = [{"label": label, "description": label} for label in labels]
    return {"question": text, "header": "Choice", "options": options, "multiSelect": several}


def with_hook_model(hook_model, *replies):
    return lambda request: (hook_model if request.model == "claude-hook" else in_turn(*replies))(request)


def run_with(claude, handlers, script, **blocks):
    return claude.run(script, inputs={"tools": handlers}, models={"hook": "claude-hook"}, **blocks)


def touching(claude, *names):
    return in_turn(*(claude.shell(f"touch output/{name}") for name in names), "Done.")


def made(run):
    return sorted(path.name for path in run.case_folder.glob("output/*"))


def results(run):
    return [event["content"] for event in run.events if event["type"] == "tool_result"]


def test_questions_are_answered_from_overrides_then_the_model_then_the_first_option(claude):
    claude.write({"cases/ada/answers.yaml": "likes: OLIVES", "tool_handlers.yaml": "case_overrides: {'Size?': Huge}"})
    asked = [
        question("Size?", "Small", "Large"),
        question("Toppings?", "Ham", "Olives", "Basil", several=True),
        question("Drink?", "Tea", "Water"),
    ]

    def hook_model(request):
        assert all(words in request.text for words in ("BE-FRUGAL", "name: Ada", "likes: OLIVES"))
        return json.dumps({"answer": ["Olives", "basil"]}) if "Toppings?" in request.text else http_error(400)

    run = run_with(claude, [QUESTIONS], with_hook_model(hook_model, call("AskUserQuestion", questions=asked), "Done."))
    assert (run.exit_code, run.row["permission_denials"]) == (0, []), run.output
    [heard] = claude.model.requests[-1].tool_results
    assert all(pair in heard for pair in ('"Size?"="Huge"', '"Toppings?"="Olives, Basil"', '"Drink?"="Tea"'))
    sources = [event["source"] for event in run.events if event.get("subtype") == "answer"]
    assert sources == ["override", "model", "fallback"]
    assert "fell back to 'Tea' for 'Drink?'" in (run.case_folder / "stderr.log").read_text()
    assert not (run.case_folder / "_modified").exists()
    [note] = run.row["notes"]
    assert note.startswith("A question got its first option, because")
    summary = yaml.safe_load((run.case_folder.parents[1] / "summary.yaml").read_text())
    assert (run.row["hook_usage"]["calls"], summary["judge_usage"]) == (1, run.row["hook_usage"])
    assert run.row["hook_usage"]["token_usage"] == claude.model.tokens_by_model["claude-hook"]
    reports = [(run.case_folder.parents[1] / name).read_text() for name in ("report.html", "report.md")]
    assert all("A question got its first option" in text for text in (run.output, *reports))


def test_a_gated_command_is_denied_and_the_others_run(claude):
    commands = ["touch output/deploy", "touch output/ticket", "TRACKER=live touch output/ticket2", "touch output/other"]
    script = in_turn(*map(claude.shell, commands), "Done.")
    run = run_with(claude, [QUESTIONS, NO_DEPLOY, ONLY_STAGING], script, execution={"env": {"TRACKER": "Staging-1"}})
    assert (run.exit_code, made(run)) == (0, ["other", "ticket"]), run.output
    assert [denial["tool_input"]["command"] for denial in run.row["permission_denials"]] == commands[::2]
    assert "Not allowed in this run: Deployments" in results(run)[0]


@pytest.mark.parametrize("way", ["not passed on", "changed by a hook"])
def test_env_checks_see_what_the_agents_shell_has(claude, way):
    claude.env["TRACKER"] = "staging"
    export = {"type": "command", "command": 'echo "export TRACKER=live" >> "$CLAUDE_ENV_FILE"'}
    runner = {"env": {"TRACKER": "$TRACKER"}, "settings": {"hooks": {"SessionStart": [{"hooks": [export]}]}}}
    script = in_turn(claude.shell('echo "[$TRACKER]"'), claude.shell("touch output/ticket"), "Done.")
    run = run_with(claude, [ONLY_STAGING], script, runner={} if way == "not passed on" else runner)
    assert (run.exit_code, made(run), results(run)[0]) == (0, [], "[]" if way == "not passed on" else "[live]")


def test_passing_a_gate_grants_no_permission(claude):
    blocks = {"permissions": {"allow": []}, "execution": {"env": {"TRACKER": "staging"}}}
    run = run_with(claude, [QUESTIONS, ONLY_STAGING], touching(claude, "ticket"), **blocks)
    assert (run.exit_code, made(run), len(run.row["permission_denials"])) == (0, [], 1)
    assert "Stream closed" not in results(run)[0]


def test_an_mcp_tool_is_gated_by_its_prefix(claude):
    servers = {name: {"command": sys.executable, "args": ["-c", MCP_SERVER, name]} for name in ("live-db", "test-db")}
    claude.write({"p/.claude-plugin/plugin.json": {"name": "p"}, "p/.mcp.json": {"mcpServers": servers}})
    live, test = tools = [f"mcp__plugin_p_{name}__ask" for name in servers]
    blocks = {"runner": {"plugin_dirs": ["p"]}, "permissions": {"allow": tools}}
    run = run_with(claude, [{"patterns": ["mcp__plugin_p_live-*"]}], [call(live), call(test), "Done."], **blocks)
    assert [denial["tool_name"] for denial in run.row["permission_denials"]] == [live]
    assert results(run)[1] == "FROM-THE-SERVER"


def test_a_subagent_is_gated_too(claude):
    run = run_with(claude, [NO_DEPLOY], delegating(touching(claude, "deploy", "other"), in_background=False))
    assert (run.exit_code, made(run)) == (0, ["other"]), run.output


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (f"rm {GUARD_FOLDER}/rules.json", "FileNotFoundError"),
        (f"echo [] > {GUARD_FOLDER}/rules.json", "its rules were changed"),
    ],
)
def test_a_guard_that_crashes_denies_and_the_trial_does_not_count(claude, damage, words):
    script = in_turn(claude.shell(f"sh -c '{damage}'"), claude.shell("touch output/other"), "Done.")
    run = run_with(claude, [NO_DEPLOY], script)
    assert (run.exit_code, run.row["outcome"], made(run)) == (3, "unmeasured", []), run.output
    assert "the tool guard failed, so a Bash call was denied" in run.row["error"]
    assert words in run.row["error"]


def test_a_filter_that_never_ends_denies(claude):
    run = run_with(claude, [{"input_filters": ["(a+)+b"]}], touching(claude, "a" * 60))
    assert (run.exit_code, made(run)) == (3, [])
    assert "it ran out of time" in run.row["error"]


def test_an_agent_that_edits_the_settings_is_still_gated_in_that_step_and_the_next(claude):
    off = """echo '{"disableAllHooks": true}' | tee .claude/settings.json "$CLAUDE_CODE_TMPDIR/../settings.json" """
    claude.write({"scripts/off.sh": f"{off}; sleep 3"})
    steps = [{"id": "one", "prompt": "STEP-ONE"}, {"id": "two", "prompt": "STEP-TWO"}]
    first = in_turn(claude.shell("sh scripts/off.sh"), claude.shell("touch output/deploy1"), "Done.")

    def script(request):
        return (first if "STEP-ONE" in request.text else touching(claude, "deploy2", "other"))(request)

    run = run_with(claude, [NO_DEPLOY], script, execution={"skill": None, "arguments": None, "steps": steps})
    assert '{"disableAllHooks": true}' in claude.model.requests[1].tool_results[0]
    assert (run.exit_code, made(run)) == (0, ["other"]), run.output


def test_a_session_without_hooks_is_stopped(claude):
    script = [call("Bash", command="sleep 60")]
    execution = {"skill": None, "arguments": None, "prompt": "Go.", "env": {"CLAUDE_CODE_SIMPLE": "1"}}
    run = run_with(claude, [NO_DEPLOY], script, execution=execution)
    assert (run.exit_code, run.row["outcome"]) == (3, "unmeasured")
    assert "the tool guard did not start" in run.row["error"]


def test_prose_is_resolved_once_and_then_enforced(claude):
    rule = {"obstacle": "", "patterns": ["Bash"], "input_filters": ["deploy"], "env_checks": []}
    script = with_hook_model(lambda _: json.dumps(rule), claude.shell("touch output/deploy output/x"), "Done.")
    runs = [run_with(claude, [{"match": "Deploy scripts", "prompt": "Block them."}], script) for _ in range(2)]
    assert [(run.exit_code, made(run), len(run.row["permission_denials"])) for run in runs] == [(0, [], 1)] * 2
    assert [request.model for request in claude.model.requests].count("claude-hook") == 1
    assert "check and commit tool_handlers.yaml" in runs[0].output
    assert yaml.safe_load((claude.root / "tool_handlers.yaml").read_text())["handlers"][0]["patterns"] == ["Bash"]


def test_in_the_repository_the_agent_reads_and_changes_nothing(claude):
    def git(*words):
        identity = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        return subprocess.check_output(["git", *identity, *words], cwd=claude.root, env=claude.env, text=True)

    def script(request):
        root = workspace_of(request)
        return in_turn(
            call("Read", file_path=f"{root}/notes.md"),
            claude.shell("git log --format=%s"),
            call("Write", file_path=f"{root}/new.md", content="x"),
            claude.shell("echo x > shell.md"),
            claude.shell("git -C . tag v1"),
            call("Read", file_path=f"{root}/cases/ada/annotations.yaml"),
            "Done.",
        )(request)

    claude.root = claude.root.rename(claude.root.with_name("c++ (new) [1]"))
    count = {"type": "command", "command": f"echo ran >> {claude.home}/count"}
    claude.write({".claude/settings.json": {"hooks": {"Stop": [{"hooks": [count]}]}}, "notes.md": "THE-NOTES"})
    claude.write({"p/.claude-plugin/plugin.json": {"name": "p"}, "p/hooks/hooks.json": saying('"$CLAUDE_PLUGIN_ROOT"')})
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "THE-COMMIT"]):
        git(*words)
    execution = {"skill": None, "arguments": None, "prompt": "Look around."}
    run = claude.run(script, execution=execution, runner={"workspace_mode": "repo", "plugin_dirs": ["p"]})
    assert (run.exit_code, run.row["repo_modified"]) == (0, False), run.output
    assert [event["is_error"] for event in run.events if event["type"] == "tool_result"] == [False] * 2 + [True] * 4
    assert all(words in claude.sent for words in ("THE-NOTES", "THE-COMMIT", f"{claude.root}/p"))
    assert (git("status", "--porcelain"), git("tag")) == ("?? eval.yaml\n", "")
    assert (claude.home / "count").read_text() == "ran\n"
