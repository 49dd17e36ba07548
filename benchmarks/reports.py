"""The size of `report.html`, and how soon it can be used."""

import time

from benchmarks.measure import AGENT_EVAL, Line, measure, write_suite

WRITES_NOISE = "mkdir -p artifacts; head -c 1536 /dev/urandom | base64 > artifacts/out.md"
JUDGES = [{"name": name, "check": "return len(outputs['artifacts_content']) > 2000, 'length'"} for name in "abc"]


def large_reports(folder):
    run, page, opened, _ = _report(folder / "small", 1_000)
    size = page.stat().st_size / 1e6
    figures = f"{size:.1f} MB; usable in {opened:.2f} s"
    yield Line("The report of 1,000 cases", figures, "3 MB; 1 s", size <= 3 and opened <= 1)
    run, page, opened, searched = _report(folder / "large", 10_000)
    figures = f"{page.stat().st_size / 1e6:.0f} MB; usable in {opened:.1f} s; a search {searched:.2f} s"
    yield Line("The report of 10,000 cases", f"{figures}; run in {run.peak_mb:.0f} MB", "500 MB", run.peak_mb < 500)


def _report(folder, cases):
    from tests.support.browser import browser_page

    write_suite(folder, cases=cases, agent=WRITES_NOISE, judges=JUDGES)
    run = measure([AGENT_EVAL, "run", "--run-id", "big"], folder)
    report = folder / "eval/runs/bench/big/report.html"
    with browser_page() as page:
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("#grid tbody a")
        opened = time.perf_counter()
        page.fill("input", "case-00777")
        page.wait_for_selector("#count:text('1 of')")
        return run, report, opened - started, time.perf_counter() - opened
