"""What goes into the reports when there is too much, or something is gone."""

import shutil

from agent_eval_core.analysis.results import Results
from agent_eval_core.reports import pages
from agent_eval_core.reports.html import payload
from agent_eval_core.reports.view import RunView
from agent_eval_core.store.run_directory import RunDirectory
from tests.support.report import trials_in


def rebuilt(folder):
    return pages.reports(RunView(Results.of(RunDirectory(folder))))["report.html"]


def test_failing_trials_get_the_room_and_no_link_leads_out_of_the_run(project, monkeypatch):
    project.cases(*"abcdefgh")
    project.agent("yes $1 | head -c 300000 > output/long.txt; echo said")
    project.checks(fine="return annotations['answer'] != 'h', 'why'")
    run = project.run()
    project.write({"private": "not for the page"})
    for name in ("stdout.log", "output/link.txt"):
        (link := run.folder / "cases/h" / name).unlink(missing_ok=True)
        link.symlink_to(project.root / "private")
    monkeypatch.setattr(payload, "TEXT_BUDGET", 20_000)
    trials = trials_in(rebuilt(run.folder))
    (long,) = trials["h"]["outputs"]
    assert (next(iter(trials)), long["size"], long["cut"], long["text"][:4]) == ("h", 300_000, "end", "h\nh\n")
    assert "not for the page" not in str(trials)
    assert ("read" in trials["g"], trials["g"]["verdicts"]["fine"]["value"]) == (False, True)


def test_a_baseline_and_earlier_runs_are_used_only_while_they_are_there(project):
    old = project.run("--run-id", "old")
    new = project.run("--run-id", "new", "--baseline", "old")
    page = rebuilt(new.folder)
    assert trials_in(page)["a"]["before"]["outputs"] == [{"name": "output/answer.txt", "same": True}]
    assert ("over 2 runs" in page, "No earlier run" in rebuilt(old.folder)) == (True, True)
    shutil.rmtree(old.folder)
    project.run("--run-id", "old")
    page = rebuilt(new.folder)
    assert (trials_in(page)["a"]["before"], "No earlier run" in page) == ({"id": "a", "scores": {"right": True}}, True)


def test_the_markdown_report_fits_a_comment(project):
    names = [f"judge_{number}_{'é' * 100}" for number in range(60)]
    project.checks(**dict.fromkeys(names, "return False, '|' * 999"))
    thresholds = {name: {"min_pass_rate": 1} for name in names}
    run = project.run("--cases", "a", matrix={"factors": {"word": list("abcde")}}, thresholds=thresholds)
    text = run.read("report.md")
    assert 50_000 < len(text.encode()) <= 60_000
    assert text.startswith("## ✗ FAIL")
    assert "295 more are in" in text
    assert "Do not accept this run" in text
    assert text.endswith("The rest is in `report.html`.\n")
