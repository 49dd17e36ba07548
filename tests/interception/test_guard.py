"""The guard's command, run by a shell as Claude Code runs it."""

import json
import os
import re
import subprocess
import sys

import pytest

from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.interception.guard import Guard
from agent_eval_core.interception.guard_main import refusal
from agent_eval_core.interception.read_only_git import GIT_GATE

STAGING = {"SERVER": {"must_contain": ["staging", "Local"]}}
TICKETS = {"patterns": ["Bash", "mcp__tickets__*"], "input_filters": [r"\bticket\b"], "env_checks": STAGING}


def hook(guard, event, **env):
    given = {"input": json.dumps(event), "env": {"PATH": os.defpath, **env}, "capture_output": True, "text": True}
    return subprocess.run(guard.command, shell=True, **given)


def calling(tool, **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


@pytest.fixture
def started(tmp_path):
    def start(*handlers):
        guard = Guard([ToolHandler(**handler) for handler in handlers], tmp_path / "it's a $folder")
        guard.install()
        assert not guard.has_started
        hook(guard, {"hook_event_name": "SessionStart"})
        assert guard.has_started
        return guard

    return start


def is_denied(guard, tool, command="", **env):
    ran = hook(guard, calling(tool, command=command), **env)
    assert ran.returncode == 0, ran.stderr
    if not ran.stdout:
        return False
    assert json.loads(ran.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert re.search(guard.hooks["PreToolUse"][0]["matcher"], tool)
    assert not any(value in ran.stdout for value in env.values())
    return True


@pytest.mark.parametrize(
    ("tool", "command", "server", "denied"),
    [
        ("Bash", "echo ticket", "x.STAGING.y", False),
        ("Bash", "echo ticket", "localhost", False),
        ("Bash", "echo TICKET", "live", True),
        ("Bash", "echo tic\\\nket", "live", True),
        ("Bash", "echo ticket", None, True),
        ("Bash", "echo other", "live", False),
        ("Bash", "export SERVER='a b'; echo ticket", "staging", True),
        ("Bash", "unset A SERVER; echo ticket", "staging", True),
        ("Bash", "env -u SERVER echo ticket", "staging", True),
        ("Bash", "SERVER=staging2 MY_SERVER=live echo ticket", "staging", False),
        ("Bash", "echo SERVER=staging ticket", "live", True),
        ("Monitor", "echo ticket", "live", True),
        ("mcp__tickets__close", "", "live", True),
        ("mcp__tickets__close", "", "staging", False),
        ("mcp__wiki__read", "", "live", False),
    ],
)
def test_filters_pick_the_calls_and_checks_let_them_through(started, tool, command, server, denied):
    assert is_denied(started(TICKETS), tool, command, **({"SERVER": server} if server else {})) == denied


def test_a_shell_handler_without_filters_applies_to_every_command(started):
    assert is_denied(started({"patterns": ["Bash"]}), "Bash", "echo")


def test_a_command_must_pass_every_gate_that_it_matches(started):
    guard = started(TICKETS, {"patterns": ["Bash"], "input_filters": ["deploy"]})
    assert is_denied(guard, "Bash", "echo ticket && echo deploy", SERVER="staging")


def test_for_another_tool_the_first_gate_decides(started):
    reading = {"patterns": ["mcp__tickets__get*"], "env_checks": STAGING}
    guard = started({"patterns": ["AskUserQuestion"]}, reading, {"patterns": ["mcp__tickets"]})
    assert not is_denied(guard, "mcp__tickets__get_one", SERVER="staging")
    assert is_denied(guard, "mcp__tickets__close", SERVER="staging")


@pytest.mark.parametrize("event", ["text", {}, calling("Bash", command=["echo"])])
def test_a_call_that_makes_no_sense_is_blocked(started, event):
    assert hook(started(TICKETS), event).returncode == 2


def test_a_missing_interpreter_blocks(started, monkeypatch, tmp_path):
    guard = started(TICKETS)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert hook(guard, calling("Bash", command="echo")).returncode == 2


def test_the_agents_python_settings_do_not_reach_the_guard(started, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit(0)")
    assert is_denied(started(TICKETS), "Bash", "echo ticket", PYTHONPATH=str(tmp_path))


READING = """
git log --oneline --grep commit | head
git -C docs status && git --no-pager diff HEAD~1
git branch -a 2>/dev/null
git branch --show-current; git tag; git tag --list 'v*'; git remote -v
git stash list; git config --get user.name; git config user.name; git --version
grep -rn "git commit" docs; cat .git/HEAD; echo use git wisely
"""
CHANGING = """
git commit -m x
ls && git add .
git -C "my docs" -c a=b reset --hard
echo $(git stash)
A=1 /usr/bin/git push
bash -c 'git checkout main'
ls | xargs -n1 git rm
timeout 5 git fetch
git branch new
git branch -D old
git tag -a v1
git config user.name x
git remote add a b
git my-alias
"""


@pytest.mark.parametrize("command", (READING + CHANGING.lstrip()).strip().split("\n"))
def test_only_git_commands_that_read_pass_in_the_repository(command):
    gate = {**GIT_GATE.model_dump(), "label": ""}
    assert bool(refusal([gate], "Bash", {"command": command})) == (command in CHANGING)
