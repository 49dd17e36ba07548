"""MLflow as a team runs it, and as a person sees it."""

import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.mlflow.test_sync import check_whole_run
from tests.support.browser import browser_page
from tests.support.mlflow_server import Experiment, real_server
from tests.support.postgres import postgres
from tests.support.project import Project

EXAMPLE = Path(__file__).parents[2] / "examples/triage"


def test_postgresql_takes_a_run_with_odd_names_and_long_text(project, tmp_path):
    with postgres() as database, real_server(tmp_path / "mlflow", store=database) as server:
        project.env["MLFLOW_TRACKING_URI"] = server.url
        check_whole_run(project, Experiment(server.url, "demo"))
        project.write(
            {"cases/a/input.yaml": {"word": "a", "long": "é\0" * 9000}, "cases/a/annotations.yaml": {"n\0": "\0"}}
        )
        project.checks(**{"j" * 300: "return 1, 'x' * 50000"})
        run = project.run(
            "--run-id", "long", "--model", "m" * 7000, thresholds=None, mlflow={"tags": {"t": "v" * 9000}}
        )
        assert run.exit_code == 0, run
        assert sorted(Experiment(server.url, "demo").verdicts("long", "a").values()) == [1, True]


def test_basic_auth_lets_the_right_login_in_and_names_a_wrong_one(project, tmp_path, monkeypatch):
    login = {"MLFLOW_TRACKING_USERNAME": "admin", "MLFLOW_TRACKING_PASSWORD": "dummy-password-0123"}
    settings = {
        "MLFLOW_FLASK_SERVER_SECRET_KEY": "dummy-secret",
        "MLFLOW_AUTH_ADMIN_USERNAME": "admin",
        "MLFLOW_AUTH_ADMIN_PASSWORD": "dummy-password-0123",
    }
    with real_server(tmp_path / "mlflow", "--app-name", "basic-auth", **settings) as server:
        project.env |= {**login, "MLFLOW_TRACKING_URI": server.url, "MLFLOW_TRACKING_PASSWORD": "wrong-password-0123"}
        refused = project.run(mlflow={})
        assert (refused.exit_code, "refused the login" in refused.stderr) == (4, True), refused
        project.env |= login
        for name, value in login.items():
            monkeypatch.setenv(name, value)
        check_whole_run(project, Experiment(server.url, "demo"))
        other = Project(tmp_path / "other")
        with_login = server.url.replace("://", "://admin:dummy-password-0123@")
        written = other.run("--run-id", "written", mlflow={"tracking_uri": with_login})
        assert (written.exit_code, other.call("mlflow", "sync", "written").exit_code) == (0, 0), written
        assert "dummy-password" not in written.stored + written.output


def test_the_ui_pairs_two_runs_case_by_case_and_shows_the_report(project, tmp_path):
    shutil.rmtree(project.root)
    shutil.copytree(EXAMPLE, project.root, ignore=shutil.ignore_patterns("eval"))
    with real_server(tmp_path / "mlflow") as server, browser_page(viewport={"width": 1900, "height": 800}) as page:
        project.env["MLFLOW_TRACKING_URI"] = server.url
        project.run("--run-id", "before")
        project.write({"agent.py": (EXAMPLE / "agent.py").read_text().replace("crash", "off by|crash", 1)})
        run = project.run("--run-id", "after", "--baseline", "mlflow:before")
        experiment = Experiment(server.url, "triage")
        before, after = (experiment.runs[name].info.run_id for name in ("before", "after"))

        page.goto(re.search(r"Compare +(\S+)", run.stdout)[1])
        page.get_by_role("tab", name="Details").click()
        expect(page.get_by_text("8 comparison rows")).to_be_visible(timeout=30_000)
        first = page.get_by_role("row", name="wrong-total: user-108 before")
        expect(first).to_contain_text(re.compile("Labelled as question.*False", re.DOTALL))
        second = first.locator("xpath=following::*[@role='row'][1]")
        expect(second).to_contain_text(re.compile("after.*Labelled as bug", re.DOTALL))
        expect(second).not_to_contain_text("False")
        page.get_by_role("button", name="Close", exact=True).click()  # the assistant's panel
        page.screenshot(path=tmp_path / "comparison.png")

        page.goto("about:blank")  # or the comparison would still be on the screen
        page.goto(
            f"{server.url}/#/experiments/{experiment.id}/evaluation-runs?selectedRunUuid={after}&compareToRunUuid={before}"
        )
        expect(page.get_by_text("wrong-total: user-108")).to_have_count(1, timeout=30_000)
        page.screenshot(path=tmp_path / "split.png")

        page.goto(f"{server.url}/#/experiments/{experiment.id}/runs/{after}/artifacts/report.html")
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text("PASS", timeout=30_000)
        frame, complaints, requests = page.frame_locator("iframe"), [], []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda said: "blob:" in said.location["url"] and complaints.append(said.text))
        page.on("request", lambda request: request.frame.parent_frame and requests.append(request.url))
        page.reload()
        frame.get_by_label("Annotation", exact=True).select_option(label="kind: bug")
        frame.get_by_label("Search").fill("wrong-total")
        expect(frame.locator("#count")).to_have_text("1 of 8 trials")
        frame.get_by_role("link", name="wrong-total").click()
        expect(frame.locator(".diff mark").last).to_have_text("bug")
        page.screenshot(path=tmp_path / "report.png")
        frame.get_by_role("button", name="Close").click()
        expect(frame.get_by_role("dialog")).to_be_hidden()
        assert (complaints, [url for url in requests if not url.startswith(("blob:", "data:"))]) == ([], [])
