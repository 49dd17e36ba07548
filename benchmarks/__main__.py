"""Runs the benchmarks named on the command line, or all. Exits 1 if a target is missed."""

import compileall
import sys
import tempfile
from pathlib import Path

from benchmarks import comparison, jobs, judging, operations, pipeline, reports, repositories, tracking

BENCHMARKS = {
    each.__name__: each
    for each in (
        *(
            pipeline.many_cases,
            comparison.peers,
            pipeline.ten_thousand_cases,
            judging.model_judges,
            repositories.repository_trials,
            pipeline.huge_log,
            pipeline.start_up,
            reports.large_reports,
        ),
        *(tracking.mlflow_sync, tracking.mlflow_import, jobs.evalhub_job, operations.growth),
    )
}


def main(names):
    for package in Path(__file__).parent.parent.glob("*/__init__.py"):
        compileall.compile_dir(package.parent, quiet=1)  # as an installed package would be
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    all_met = True
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            for line in BENCHMARKS[name](Path(folder)):
                print(
                    f"| {line.work} | {line.measured} | {line.target} | {'yes' if line.is_met else 'NO'} |", flush=True
                )
                all_met &= line.is_met
    return 0 if all_met else 1


sys.exit(main(sys.argv[1:]))
