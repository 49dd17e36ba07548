"""A run that the first release stored. Every later version must open it."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from agent_eval_core.api import UsageError, load_run
from agent_eval_core.exports.formats import FORMATS
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.listing import list_runs
from agent_eval_core.store.manifest import FORMAT_VERSION

RECORDED = Path(__file__).with_name("format-1")
FAILED = ["b__plain__trial-1", "b__plain__trial-2"]


@pytest.fixture
def stored(project):
    return shutil.copytree(RECORDED, project.root / "eval/runs/demo/format-1")


def test_python_reads_its_verdict_trials_and_costs(stored):
    results = load_run(stored)
    assert (results.gate.verdict, results.counts.completed, results.counts.agent_failed) == ("fail", 6, 2)
    assert {each.info.name: each.judges["right"].pass_rate for each in results.conditions} == {
        "plain": 0.5,
        "hinted": 1,
    }
    assert {row.case_id: row.error for row in results.rows if row.error} == dict.fromkeys(
        FAILED, "exit code 1: gave up"
    )
    assert [(row.verdicts["tone"].value, row.cost_usd, row.tool_calls) for row in results.rows] == [
        (4, 0.25, {"Write": 1})
    ] * 8
    assert results.metadata.reading.summary == "It went well."
    assert [(run.state, run.verdict) for run in list_runs(stored.parent)] == [("finished", "fail")]


def test_every_export_has_its_trials(stored):
    texts = {name: "".join(write(open_run(stored))) for name, write in FORMATS.items()}
    assert [
        row["case_id"] for row in csv.DictReader(texts["csv"].splitlines()) if row["status"] != "completed"
    ] == FAILED
    tests = ElementTree.fromstring(texts["junit"]).find("testsuite[@name='demo.trials']")
    assert [test.get("name") for test in tests.iter("testcase") if test.find("failure") is not None] == FAILED
    assert len(json.loads(texts["json"])["cases"]) == 8
    assert (texts["atif"].count("The answer is wrong."), texts["atif"].count("Written.")) == (2, 8)


def test_it_is_reported_exported_compared_and_serves_as_a_baseline(project, stored):
    for name in ("report.html", "report.md", "summary.yaml", "analysis.md"):
        (stored / name).unlink()
    rebuilt = project.call("report", "format-1")
    assert (rebuilt.exit_code, rebuilt.summary["gate"]["verdict"]) == (0, "fail"), rebuilt
    assert ("gave up" in rebuilt.read("report.md"), "It went well." in rebuilt.read("analysis.md")) == (True, True)
    assert "hinted" in rebuilt.read("report.html")
    assert len(project.call("export", "format-1", "--format", "csv").stdout.splitlines()) == 9
    variants = {"plain": {}, "hinted": {}}
    run = project.run("--run-id", "new", "--baseline", "format-1", variants=variants)
    assert (run.exit_code, "improved: b" in run.stdout) == (0, True), run
    compared = json.loads(project.call("compare", "format-1", "new", "--json").stdout)
    assert sorted(compared["conditions"]) == ["format-1/hinted", "format-1/plain", "new/hinted", "new/plain"]


def test_a_later_format_is_refused_and_left_alone(project, stored):
    manifest = stored / "run_manifest.json"
    manifest.write_text(json.dumps({"format_version": FORMAT_VERSION + 1}, indent=2))
    (stored / "run_metadata.json").write_text('{"agent_eval_version": "99"}')
    summary = (stored / "summary.yaml").read_text()
    with pytest.raises(UsageError, match="newer agent-eval; upgrade"):
        load_run(stored)
    for command in ("report", "score", "run --baseline", "run --resume --run-id"):
        refused = project.call(*command.split(), "format-1")
        assert (refused.exit_code, "newer agent-eval; upgrade" in refused.stderr) == (2, True), refused
    assert ((stored / "summary.yaml").read_text(), project.calls) == (summary, [])
    assert [(run.verdict, run.note) for run in list_runs(stored.parent)] == [(None, "stored by a newer agent-eval")]
