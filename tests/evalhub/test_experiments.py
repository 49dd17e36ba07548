"""The example that compares two AGENTS.md files, here and as a job."""

import shutil
import subprocess
from pathlib import Path

from tests.support.mlflow_server import Experiment

EXAMPLE = Path(__file__).parents[2] / "examples/agents-md"
_VARYING = ("run_id", "duration", "started_at", "workspace", "cleanup_status", "validation", "telemetry", "reused_from")


def essence(run):
    rows = {
        name: {key: value for key, value in row.items() if not any(word in key for word in _VARYING)}
        | {key: row[key] for key in ("validation_status", "telemetry_status")}
        for name, row in run.rows.items()
    }
    files = {str(path.relative_to(run.folder)) for path in run.folder.rglob("*") if path.is_file()}
    return run.exit_code, rows, files, [run.read(row["patch_path"]) for row in run.rows.values()]


def test_the_example_gives_the_same_on_two_shards_and_its_conditions_stand_side_by_side(project, platform, mlflow):
    shutil.rmtree(project.root)
    shutil.copytree(EXAMPLE, project.root, ignore=shutil.ignore_patterns("repo", ".context-eval"))
    subprocess.run(["./make-repo.sh"], cwd=project.root, env=project.env, check=True)
    local = project.run("--run-id", "local")
    remote = project.run("--run-id", "remote", "--runner", "evalhub", "--shards", 2)
    assert (local.exit_code, essence(remote)) == (0, essence(local)), remote
    assert all("detailed is better than brief" in run.stdout for run in (local, remote))
    experiment = Experiment(mlflow.url, "agents-md")
    for name in ("local", "remote"):
        sides = [experiment.runs[f"{name} {variant}"] for variant in ("brief", "detailed")]
        assert [round(side.data.metrics["validation/pass_rate"], 2) for side in sides] == [0.11, 1]
        assert [side.data.params["variant"] for side in sides] == ["brief", "detailed"]
    assert len(experiment.records) == 9

    project.write({"contexts/brief/AGENTS.md": "Keep README.md in step."})
    again = project.run("--runner", "evalhub", "--shards", 2, "--reuse", "local")
    assert {(row["variant"], row["reused_from"]) for row in again.rows.values()} == {
        ("brief", None),
        ("detailed", "local"),
    }
    assert set(again.values("validation").values()) == {True}
