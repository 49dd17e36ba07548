"""A job as a pod has it: the real Claude Code and a judge behind EvalHub's real sidecar."""

import json
import sys

import yaml
from playwright.sync_api import expect

from tests.support import sidecar_pod
from tests.support.browser import browser_page
from tests.support.mlflow_server import real_server
from tests.support.model_server import in_turn, verdict
from tests.support.platform import Platform

REAL_KEY = "the-real-key-0123456789"


def test_keys_are_swapped_and_traces_pair_with_a_local_runs(claude, model, project, tmp_path, monkeypatch):
    claude.write({"real/api-key": REAL_KEY, "placeholders/api-key": "api-key:ref"}, under=tmp_path / "pod")
    work = in_turn(claude.shell("env > output/env.txt"), "Greeted.")
    model.script, model.analyses = (
        lambda request: work(request) if "GREETING-RULES" in request.text else verdict(score=5),
        [],
    )
    project.env = {name: value for name, value in claude.env.items() if not name.startswith("ANTHROPIC")}
    project.cases("ada")
    project.configure(**claude.config, judges=[{"name": "tone", "prompt": "Rate {{ conversation }}"}])
    project.configure(execution={"skill": "greet"}, runner={"command": None}, models={"judge": "claude-sonnet-4-6"})
    with real_server(tmp_path / "mlflow") as mlflow, browser_page() as page:
        platform = Platform(project, mlflow.url, tmp_path / "hub")
        provider = yaml.safe_load((path := tmp_path / "hub/providers/agent-eval.yaml").read_text())
        provider["runtime"]["local"]["command"] = f"{sys.executable} -P {sidecar_pod.__file__} {tmp_path}/pod"
        path.write_text(yaml.safe_dump(provider))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow.url)  # the client finds uploaded spans by this alone
        with platform:
            project.env["EVALHUB_MODEL_URL"] = model.openai_url
            job_id = json.loads(platform.run("--run-id", "pod", "--detach", "--json").stdout)["job_id"]
            job = platform.ended(job_id)
            assert job["status"]["state"] == "completed", job
            assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {REAL_KEY}"}
            assert "/v1/traces" not in (tmp_path / "pod/sidecar.log").read_text()
            assert len(model.paths) == len(model.requests) + len(model.analyses) == 4
            spans = platform.experiment.traces("pod")["ada"].data.spans
            assert [span.span_type for span in spans].count("TOOL") == 1
            project.env |= claude.login()
            local = project.run("--run-id", "local")

            experiment, runs = platform.experiment, platform.experiment.runs
            compared = f"{runs['pod'].info.run_id}/details?compare=true&compareRuns={runs['local'].info.run_id}"
            page.goto(f"{mlflow.url}/#/experiments/{experiment.id}/evaluation-runs/{compared}&compareFrom=runs")
            page.get_by_role("tab", name="Details").click()
            expect(page.get_by_text("1 comparison row")).to_be_visible(timeout=30_000)
            expect(page.get_by_role("row").get_by_text("Greeted.")).to_have_count(2)

            fetched = project.call("evalhub", "fetch", job_id)
            assert (
                (fetched.exit_code, fetched.values("tone"))
                == (local.exit_code, local.values("tone"))
                == (0, {"ada": 5})
            )
            logs = project.call("evalhub", "logs", job_id).stdout
            assert REAL_KEY not in fetched.stored + logs + json.dumps(job)
            assert len(experiment.traces("pod")["ada"].data.spans) == len(spans)
