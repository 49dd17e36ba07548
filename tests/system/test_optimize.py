"""`optimize` with the real agents: as the editor, and as the agent that must get the edited skill."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.model_server import call, in_turn

NAMES = ("Amber", "Birch", "Cedar", "Dune", "Ember")


def optimize(rig, script, *flags, **blocks):
    rig.write({f"cases/{name}/input.yaml": f"name: {name}" for name in NAMES})
    config = {
        "execution": {"skill": "greet", "arguments": "{name}", "timeout": 120, "parallelism": 2},
        "dataset": {"path": "cases"},
        "judges": [{"name": "polite", "check": "return 'POLITELY' in outputs['conversation'], 'Looked for manners.'"}],
    }
    rig.write({"eval.yaml": yaml.safe_dump(config | rig.config | blocks)})
    rig.model.script = script
    command = [Path(sys.executable).with_name("agent-eval"), "optimize", "--iterations", "1", "--json", *flags]
    ended = subprocess.run(command, cwd=rig.root, env=rig.env, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return json.loads(ended.stdout)


def test_claude_code_edits_the_copy_and_cannot_reach_the_project(claude):
    script = in_turn(
        call("Read", file_path="failures.md"),
        call("Read", file_path=str(claude.root / "cases/ada/annotations.yaml")),
        call("Glob", pattern=f"{claude.root}/cases/*/*"),
        call("Write", file_path=str(claude.root / "made.md"), content="x"),
        call("Read", file_path="target/SKILL.md"),
        call("Edit", file_path="target/SKILL.md", old_string="GREETING-RULES", new_string="Greet POLITELY."),
        "I asked for manners.",
    )
    evidence = optimize(
        claude, script, "--apply", runner={"type": "cli", "command": "cat .claude/skills/greet/SKILL.md"}
    )
    (attempt,) = evidence["attempts"]
    assert (attempt["status"], attempt["editor_said"]) == ("kept", "I asked for manners.")
    assert evidence["known_cost_usd"] > 0
    assert "Looked for manners." in claude.model.requests[-1].tool_results[0]
    hidden = [name for name in evidence["held_out_cases"] if name != "ada"]
    assert [text for text in (*hidden, "Hello, Ada") if text in claude.sent] == []
    assert "POLITELY" in (claude.root / ".claude/skills/greet/SKILL.md").read_text()
    assert not (claude.root / "made.md").exists()


def test_the_agent_gets_the_edited_skill_of_a_plugin(agent):
    (agent.root / ".claude").rename(agent.root / "kit")
    agent.write({"kit/.claude-plugin/plugin.json": {"name": "kit"}})
    evidence = optimize(
        agent,
        lambda request: "POLITELY" if "NEW-RULE" in request.text else "Hi.",
        *("--editor-command", "sh -c 'echo NEW-RULE >> target/SKILL.md'"),
        runner={**agent.config["runner"], "plugin_dirs": ["kit"]},
    )
    assert (evidence["target"], evidence["held_out"]["before"], evidence["held_out"]["after"]) == (
        "kit/skills/greet",
        0,
        1,
    )
