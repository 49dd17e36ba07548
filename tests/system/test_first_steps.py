"""What a new user types, taken from the manual, with the real Claude Code."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.manual import ROOT, blocks
from tests.support.model_server import call, in_turn, verdict
from tests.support.project import COMMAND, Project

REPLY = "Here are the notes that you asked for."


def shell(rig, script, folder=None):
    env = rig.env | {"PATH": os.pathsep.join([str(Path(COMMAND).parent), rig.env["PATH"]])}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["sh", "-ec", script], cwd=folder or rig.root, env=env, text=True, timeout=300, **streams)


def follow(claude, page):
    """In an empty folder, with a stored login and no key."""
    skill, claude.root = claude.home / "my-skill", claude.home / "empty"
    claude.write({"SKILL.md": claude.skill("my-skill", "NOTE-RULES")}, skill)
    claude.root.mkdir()
    login = {"accessToken": claude.env.pop("ANTHROPIC_API_KEY"), "expiresAt": 2**42, "scopes": ["user:inference"]}
    claude.write({".claude/.credentials.json": {"claudeAiOauth": login}}, claude.home)

    def script(request):
        if "Decide whether this statement" in request.text:
            return verdict(passed=REPLY in request.text)
        return REPLY if "NOTE-RULES" in request.text else "Done."

    claude.model.script = script
    typed = "".join(block for block in blocks(ROOT / page, "sh") if "agent-eval " in block)
    return shell(claude, typed.replace("path/to/my-skill", str(skill)))


def test_the_readme_leads_from_a_skill_to_a_report_that_can_fail(claude):
    done = follow(claude, "README.md")
    assert (done.returncode, "PASS" in done.stdout, "warning" in done.stdout) == (0, True, False), done.stdout
    report = (claude.root / re.search(r"Report +(\S+)", done.stdout)[1]).read_text()
    assert all(text in report for text in ("my-skill", "2 of 2 trials completed", "did_something"))
    claude.write({"my-skill/SKILL.md": claude.skill("my-skill", "Nothing.")}, claude.home)
    assert shell(claude, "agent-eval run").returncode == 1


def test_getting_started_runs_as_written(claude):
    done = follow(claude, "docs/getting-started.md")
    assert done.returncode == 0, done.stdout
    assert re.search(r"pass +after +my-skill .* 3 of 3 completed", done.stdout), done.stdout


def test_a_repositorys_suite_gives_claude_its_agents_md_in_one_variant(claude):
    repository = claude.home / "service"
    claude.write({"AGENTS.md": "HOUSE-RULES", "Makefile": "test:\n\ttest -f Makefile\n"}, repository)
    shell(claude, "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm a", repository)
    work = in_turn(call("Write", file_path="CODE_TOUR.md", content="line\n" * 6), "Done.")
    claude.model.script = lambda request: work(request) if "HOUSE-RULES" in request.text else "Done."
    done = shell(claude, "agent-eval init >/dev/null; agent-eval run --json 2>/dev/null", repository)
    conditions = json.loads(done.stdout)["conditions"]
    assert {
        name: (each["gate"]["verdict"], each["judges"]["hard_checks"]["pass_rate"]) for name, each in conditions.items()
    } == {
        "with-context": ("pass", 1),
        "without-context": ("control", 0),
    }
    assert done.returncode == 0


def test_doctor_tells_a_login_from_none_and_asks_no_model(agent):
    agent.run()
    agent.model.requests.clear()
    with_key = shell(agent, "agent-eval doctor")
    without = shell(agent, "unset ANTHROPIC_API_KEY OPENAI_API_KEY; agent-eval doctor")
    assert (with_key.returncode, "login by" in with_key.stdout, agent.key in with_key.stdout) == (0, True, False)
    assert (without.returncode, "has no login" in without.stdout, agent.model.requests) == (1, True, [])


def test_the_plugin_installs_and_eval_run_completes_a_run(claude, tmp_path):
    install = blocks(ROOT / "docs/plugin.md", "sh")[0].replace("path/to/this/checkout", str(ROOT))
    checks = f"claude plugin validate --strict {ROOT}\nclaude plugin validate --strict {ROOT}/plugin\n"
    installed = shell(claude, checks + install)
    assert installed.returncode == 0, installed.stdout

    def script(request):
        if request.tool_results:
            return request.tool_results[0]
        return call("Bash", command=re.search(r"```sh\n(agent-eval run .*)\n```", request.text)[1])

    claude.model.script, project = script, Project(tmp_path / "other")
    prompt = "/eval-run --cases b --run-id slash"
    done = shell(claude, f"claude --print '{prompt}' --output-format stream-json --verbose", project.root)
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    offered = next(event["slash_commands"] for event in events if "slash_commands" in event)
    assert sorted(name for name in offered if name.startswith("agent-eval:")) == [
        f"agent-eval:eval-{name}" for name in ("analyze", "dataset", "mlflow", "optimize", "review", "run")
    ]
    assert ("PASS" in events[-1]["result"], project.calls) == (True, ["b"]), done.stdout
    assert (project.root / "eval/runs/demo/slash/report.html").is_file()
