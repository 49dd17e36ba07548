"""Splits a run's open trials among pods, and puts their work together again."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.errors import UsageError
from agent_eval_core.records import Row
from agent_eval_core.shipping.parcel import Parcel
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory
from evalhub_adapter.depot import Depot, ShardState


def share_of(rows: Sequence[Row], shard: int, shards: int) -> set[str]:
    """Every shard works this out from the same rows. Turn by turn, shifted so that no shard gets just one condition."""
    open_trials = [row.case_id for row in rows if not row.is_settled]
    return {name for place, name in enumerate(open_trials) if (place + place // shards) % shards == shard}


def parcel_of(run: RunDirectory, rows: Iterable[Row], share: Collection[str]) -> Parcel:
    """The shard's own trials, with the manifest that they were judged by."""
    run.save_rows(row for row in rows if row.case_id in share)
    parcel = Parcel()
    parcel.add_tree("", run.path, left_out=(layout.LOCK, layout.CASES))
    for trial in share:
        parcel.add(f"{layout.CASES}/{trial}", run.case_folder(trial))
    return parcel


def merge(run: RunDirectory, rows: Sequence[Row], depot: Depot, shards: Iterable[ShardState]) -> list[Row]:
    """`rows` are those that the run has so far."""
    merged = {row.case_id: row for row in rows}
    for shard in shards:
        with tempfile.TemporaryDirectory(prefix=".new-", dir=run.path.parent) as folder:
            depot.receive(shard.parcel or "", Path(folder), shard.record)
            theirs = RunDirectory(Path(folder))
            if theirs.manifest.plan_hash != run.manifest.plan_hash:
                raise UsageError("the shards of this job did not run the same suite")
            run.save_manifest(run.manifest.changed(judging=theirs.manifest.judging))
            run.save_metadata(run.metadata.changed(agent_version=theirs.metadata.agent_version))
            merged |= {row.case_id: row for row in theirs.saved_rows()}
            take_evidence(run, theirs.path)
    return [run.completed(trial, merged.get(trial.case_id)) for trial in run.manifest.case_matrix]


def take_evidence(run: RunDirectory, other: Path) -> None:
    """Moves in all but the files at the top, which describe the other folder's state."""
    for entry in trees.entries(other):
        if entry.is_dir(follow_symlinks=False):
            (run.path / entry.name).mkdir(exist_ok=True)
            for inner in trees.entries(entry.path):
                trees.remove(run.path / entry.name / inner.name)
                shutil.move(inner.path, run.path / entry.name / inner.name)
        elif entry.is_symlink():
            os.replace(entry.path, run.path / entry.name)
