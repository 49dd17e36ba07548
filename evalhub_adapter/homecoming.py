"""Puts what a job made into the local run directory."""

import os
import tempfile
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.analysis.results import Results
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import Problem
from agent_eval_core.pipeline.finish import Finished, finish
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.store import layout
from agent_eval_core.store.review import REVIEW
from agent_eval_core.store.run_directory import NEVER_STARTED, RunDirectory
from agent_eval_core.tracking import Tracked
from evalhub_adapter import shards
from evalhub_adapter.depot import Depot
from evalhub_adapter.watch import Watch
from mlflow_plugin.connection import connect
from mlflow_plugin.tracker import MlflowTracker


def bring_home(run: RunDirectory, watch: Watch, depot: Depot, settings: Mlflow, caller: Caller) -> Finished:
    """The caller holds the run's lock."""
    job_link = Tracked(links={"Job": watch.job.id})
    if tracked_id := watch.job.outcome.get("mlflow_run_id"):
        with tempfile.TemporaryDirectory(prefix=".new-", dir=run.path.parent) as folder:
            download(tracked_id, Path(folder, "run"), settings)
            _replace(run, Path(folder, "run"))
        run.reload()
        results = Results.of(run)
        # This also indexes the spans that a pod could only upload as files, so that MLflow can search them.
        return Finished(results, [MlflowTracker().send(results, settings), job_link])
    faults, count = watch.faults(), len(watch.job.benchmarks)
    caller.warn(
        [Problem(f"{f'shard {shard}' if count > 1 else 'the job'}: {fault}") for shard, fault in faults.items()]
    )
    earlier = run.rows()
    rows = shards.merge(run, earlier, depot, (state for state in watch.shards.values() if state.parcel))
    causes = {trial: fault for shard, fault in faults.items() for trial in shards.share_of(earlier, shard, count)}
    rows = [
        row.changed(error=f"lost: {causes[row.case_id]}")
        if row.error == NEVER_STARTED.error and row.case_id in causes
        else row
        for row in rows
    ]
    results = finish(run, rows, caller, None, tracked=False).results
    is_worth_tracking = results.counts.measured and not caller.interrupt.is_set()
    return Finished(results, [*([MlflowTracker().send(results, settings)] if is_worth_tracking else []), job_link])


def download(mlflow_run_id: str, destination: Path, settings: Mlflow) -> None:
    with connect(settings, creates=False) as connection:
        from mlflow_plugin import archive

        archive.download(connection, archive.resolve(connection, mlflow_run_id, None), destination)


def _replace(run: RunDirectory, finished: Path) -> None:
    """The metadata comes last, because it marks the run as finished."""
    shards.take_evidence(run, finished)
    for entry in sorted(trees.entries(finished), key=lambda entry: entry.name == layout.METADATA):
        if entry.is_file() and not (entry.name == REVIEW and (run.path / REVIEW).exists()):
            os.replace(entry.path, run.path / entry.name)
