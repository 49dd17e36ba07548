"""Links a run to its dataset, and mirrors the cases if the project still has those that the run used."""

import json
import os
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, InputTag

from agent_eval_core.config.dataset import case_ids, find_dataset, load_cases
from agent_eval_core.config.environment import redactor_for
from agent_eval_core.config.load import load_config
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.store.manifest import Manifest
from mlflow_plugin import text
from mlflow_plugin.connection import Connection
from mlflow_plugin.datasets import mirror, open_dataset
from mlflow_plugin.source import CaseFolderSource


def dataset_inputs(connection: Connection, manifest: Manifest, *, mirrors: bool) -> list[DatasetInput]:
    dataset_id, name = open_dataset(connection, manifest.eval_name), text.name(manifest.eval_name, 240)
    sources = {name: ("mlflow_evaluation_dataset", json.dumps({"dataset_id": dataset_id}))}
    with suppress(UsageError):  # the run may be sent from anywhere, long after
        if folder := _mirror_if_current(connection, dataset_id if mirrors else None, manifest):
            source = CaseFolderSource(os.path.relpath(folder))
            sources[f"{name} (files)"] = source._get_source_type(), source.to_json()
    context = [InputTag("mlflow.data.context", "eval")]
    return [DatasetInput(Dataset(label, manifest.dataset_hash, *source), context) for label, source in sources.items()]


def _mirror_if_current(connection: Connection, dataset_id: str | None, manifest: Manifest) -> Path | None:
    """Sending an old run must not turn the team's dataset back."""
    problems = Problems()
    file = load_config(Path(manifest.config_chain[-1]), problems).with_dataset(manifest.options.get("tasks"))
    folder = find_dataset(file)
    used = {trial.task_id: (trial.task_hash, trial.answers_hash) for trial in manifest.case_matrix}
    cases = load_cases(file, folder, list(used), problems)
    commits = {trial.task_id: trial.repo_commit for trial in manifest.case_matrix}
    today = {case.id: (case.hash_at(commits[case.id]), case.answers_hash) for case in cases}
    if file.eval_name != manifest.eval_name or used != today:
        return None
    if dataset_id:
        is_whole = not manifest.is_subset and len(case_ids(folder)) == len(used)
        mirror(connection, dataset_id, cases, redactor_for(file), is_whole=is_whole)
    return folder
