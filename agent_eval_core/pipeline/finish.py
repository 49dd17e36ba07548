"""The end of `run` and `score`: the derived files, then tracking."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent_eval_core.analysis.results import Results
from agent_eval_core.clock import now
from agent_eval_core.llm.models import Models
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.records import Row
from agent_eval_core.reports import pages, summary
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.tracking import Tracked, track

EXIT_NOT_TRACKED = 4


@dataclass(frozen=True)
class Finished:
    results: Results
    tracking: Sequence[Tracked] = ()

    @property
    def exit_code(self) -> int:
        return self.results.exit_code or (EXIT_NOT_TRACKED if any(each.error for each in self.tracking) else 0)


def finish(
    run: RunDirectory,
    rows: Sequence[Row],
    caller: Caller,
    models: Models,
    *,
    seconds: float = 0,
    tracked: bool,
    before_report: Callable[[], None] = lambda: None,
) -> Finished:
    is_interrupted = caller.interrupt.is_set()
    run.save_rows(rows)
    wall_clock = round(run.metadata.wall_clock_s + seconds, 3)
    run.metadata = run.metadata.changed(wall_clock_s=wall_clock, finished_at=None if is_interrupted else now())
    results = Results.of(run, rows)
    before_report()
    write_reports(run, results)
    run.save_metadata(run.metadata)
    return Finished(results, track(results, caller) if tracked and not is_interrupted else ())


def write_reports(run: RunDirectory, results: Results) -> None:
    run.write(layout.RESULT, json.dumps(summary.run_result(results)))
    run.write(layout.COLLECTION, json.dumps(summary.collection(results)))
    run.write(layout.SUMMARY, summary.as_yaml(summary.summary(results)))
    for name, text in pages.render(results).items():
        run.write(name, text)
