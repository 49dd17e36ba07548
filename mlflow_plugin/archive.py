"""The run directory as one artifact, and back."""

import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from agent_eval_core import trees
from agent_eval_core.errors import NoSuchRun, UsageError, did_you_mean
from agent_eval_core.hashing import hash_file
from agent_eval_core.store import layout
from agent_eval_core.store.location import is_run
from agent_eval_core.store.run_directory import make_runs_folder
from mlflow_plugin import text
from mlflow_plugin.connection import Connection, all_pages
from mlflow_plugin.runs import EVAL_TAG, PARENT_TAG

ARCHIVE = "run.tar.gz"
ARCHIVE_TAG = "agent_eval.archive"
"""The run's `state`, set when all of it has arrived."""


def state(run: Path) -> str:
    """Evidence never changes without its row, so the files at the top stand for the whole."""
    files = [
        entry for entry in trees.entries(run) if entry.is_file(follow_symlinks=False) and entry.name != layout.LOCK
    ]
    return text.digest([(entry.name, hash_file(entry.path)) for entry in files])


def pack(run: Path, archive: Path) -> None:
    with tarfile.open(archive, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as tar:
        for entry in trees.entries(run):
            if entry.name != layout.LOCK:
                tar.add(entry.path, entry.name)


def unpack(archive: str | Path, destination: Path) -> None:
    """The folder appears whole or not at all. No name or link in the archive can lead out of it."""
    make_runs_folder(destination.parent)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=destination.parent) as staging:
        trees.extract(archive, f"{staging}/run")
        if not is_run(Path(staging, "run")):
            raise UsageError("the archive holds no run")
        os.rename(f"{staging}/run", destination)


def download(connection: Connection, run: Run, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        unpack(connection.client.download_artifacts(run.info.run_id, ARCHIVE, folder), destination)


def resolve(connection: Connection, reference: str, eval_name: str | None) -> Run:
    """By MLflow's id, by name, or by `tag=value[,tag=value]`. Of several, the newest that arrived whole."""
    if re.fullmatch(r"[0-9a-f]{32}", reference):
        return _by_id(connection, reference)
    pairs = [part.partition("=") for part in reference.split(",")]
    is_by_tags = all(sign for _, sign, _ in pairs)
    wanted = {tag: value for tag, _, value in pairs} if is_by_tags else {"mlflow.runName": reference}
    names, elsewhere = set(), ""
    # Compared here, so that what the user typed is never part of a query.
    for run in _whole_runs(connection, in_any_experiment=not eval_name):
        is_ours = eval_name in (None, run.data.tags.get(EVAL_TAG))
        if wanted.items() <= run.data.tags.items():
            if is_ours:
                return run
            elsewhere = elsewhere or f"; the eval {run.data.tags.get(EVAL_TAG)} has one, with the id {run.info.run_id}"
        elif is_ours:
            names.add(run.info.run_name)
    of_eval = f" of {eval_name}" if eval_name else ""
    raise NoSuchRun(f"MLflow has no run {reference!r}{of_eval}{elsewhere or did_you_mean(reference, names)}")


def _whole_runs(connection: Connection, *, in_any_experiment: bool) -> Iterator[Run]:
    client = connection.client
    everywhere = (each.experiment_id for each in all_pages(client.search_experiments))
    if experiments := list(filter(None, everywhere if in_any_experiment else [connection.experiment_id])):
        is_whole = f"tags.`{ARCHIVE_TAG}` != ''"
        yield from all_pages(client.search_runs, experiment_ids=experiments, filter_string=is_whole, max_results=100)


def _by_id(connection: Connection, run_id: str) -> Run:
    try:
        run = connection.client.get_run(run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise UsageError(f"MLflow has no run with the id {run_id}") from None
    if ARCHIVE_TAG in run.data.tags:
        return run
    if PARENT_TAG in run.data.tags:
        return _by_id(connection, run.data.tags[PARENT_TAG])
    raise UsageError(f"the MLflow run {run_id} was not sent by agent-eval, or not all of it")
