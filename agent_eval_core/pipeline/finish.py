"""The end of `run` and `score`: the derived files, then tracking."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent_eval_core.analysis.results import Results
from agent_eval_core.clock import now
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.pipeline.describe import stored_config
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.records import Row
from agent_eval_core.reports import pages, summary
from agent_eval_core.reports.view import RunView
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
    models: Models | None,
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
    if models and not is_interrupted and _has_model_verdicts(results):
        _add_reading(run, results, caller, models.for_another_loop())
        results = Results.of(run, rows)
    write_reports(run, results, before_report)
    run.save_metadata(run.metadata)
    return Finished(results, track(results, caller) if tracked and not caller.interrupt.is_set() else ())


def write_reports(run: RunDirectory, results: Results, before_report: Callable[[], None] = lambda: None) -> None:
    """No model is asked."""
    view = RunView(results)
    run.write(layout.RESULT, json.dumps(summary.run_result(results)))
    run.write(layout.COLLECTION, json.dumps(summary.collection(results)))
    run.write(layout.SUMMARY, summary.as_yaml(summary.summary(results)))
    run.write(layout.ANALYSIS, pages.analysis(view))
    before_report()
    for name, text in pages.reports(view).items():
        run.write(name, text)


def _has_model_verdicts(results: Results) -> bool:
    """If no model has answered a judge, one more question would only wait for the same failure."""
    names = [judge.name for judge in results.manifest.judging.everyone if judge.needs_model]
    asked = (row for row in results.rows if row.judge_usage and row.judge_usage.calls + row.judge_usage.cached_calls)
    return any(row.verdicts[name].status == "scored" for row in asked for name in names if name in row.verdicts)


def _add_reading(run: RunDirectory, results: Results, caller: Caller, models: Models) -> None:
    from agent_eval_core.reports.reading import read_results  # it brings asyncio

    caller.note(f"asking for a reading of the results, for {layout.ANALYSIS}")
    meter, earlier = Meter(), run.metadata.reading_usage
    with suppress(UsageError):  # a marker in place of a secret can leave the stored config invalid
        file = stored_config(run.manifest, Problems())
        reading = read_results(RunView(results), file, models, meter, caller.interrupt)
        run.metadata = run.metadata.changed(
            reading=reading, reading_usage=earlier + meter.usage if earlier else meter.usage
        )
