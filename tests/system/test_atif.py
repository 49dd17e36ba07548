"""Harbor's own models read what `export --format atif` writes."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.model_server import Reply, call
from tests.support.project import Project

HARBOR_PYTHON = Path(__file__).parents[2] / ".harbor/bin/python"
VALIDATE = """
import sys
from harbor.models.trajectories import Trajectory
for line in sys.stdin:
    print(Trajectory.model_validate_json(line).model_dump_json(exclude_none=True))
"""


def test_a_trial_with_a_subagent_and_one_without_events(claude, tmp_path):
    def script(request):
        if "SUBTASK" in request.text and "GREETING-RULES" not in request.text:
            return "Counted." if request.tool_results else call("Bash", command="echo forty-two")
        task = call("Agent", description="Count", prompt="SUBTASK", subagent_type="general-purpose")
        return "Done." if request.tool_results else Reply("Asking.", task.calls)

    project = Project(tmp_path / "other")
    project.agent("echo said")
    runs = (claude.run(script, permissions={"allow": ["Bash", "Agent"]}), project.run("--cases", "a"))
    command = [Path(sys.executable).with_name("agent-eval"), "export", "--format", "atif"]
    exported = b"".join(subprocess.check_output([*command, run.folder]) for run in runs)
    checked = subprocess.check_output([HARBOR_PYTHON, "-c", VALIDATE], input=exported, env={"HARBOR_TELEMETRY": "0"})
    first, second = map(json.loads, checked.splitlines())
    [subagent] = first["subagent_trajectories"]
    results = [each for step in first["steps"] for each in step.get("observation", {}).get("results", ())]
    assert results[0]["subagent_trajectory_ref"] == [{"trajectory_id": subagent["trajectory_id"]}]
    assert "forty-two" in subagent["steps"][0]["observation"]["results"][0]["content"]
    assert first["final_metrics"]["total_completion_tokens"] == claude.tokens["output"]
    assert [(step["source"], step["message"]) for step in second["steps"]] == [
        ("user", "**word**: a"),
        ("agent", "said\n"),
    ]
