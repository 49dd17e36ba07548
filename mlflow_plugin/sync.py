"""Sends a run directory to MLflow. It can be stopped at any point and repeated at will."""

import json
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mlflow.entities import DatasetInput, Run

from agent_eval_core.analysis.results import ConditionResults, Results
from agent_eval_core.store import layout
from mlflow_plugin import archive, figures, text
from mlflow_plugin.connection import Connection
from mlflow_plugin.dataset_link import dataset_inputs
from mlflow_plugin.runs import EVAL_TAG, PARENT_TAG, find_run, milliseconds, open_run, run_key, update_run
from mlflow_plugin.traces import InBulk, SpanRoute, TraceSync

TABLE = "per_case_results.json"
_PAGES = (layout.HTML_REPORT, layout.MARKDOWN_REPORT, layout.SUMMARY, layout.ANALYSIS)
_TABLE_TAG = {"mlflow.loggedArtifacts": json.dumps([{"path": TABLE, "type": "table"}])}


def keys_of(results: Results) -> list[str]:
    """The run's, then each condition's if there are several."""
    names = [each.info.name for each in results.conditions] if len(results.conditions) > 1 else []
    manifest = results.manifest
    return [run_key(manifest.eval_name, manifest.run_id, results.metadata.created_at, name) for name in (None, *names)]


class RunSync:
    def __init__(self, connection: Connection, results: Results, route: SpanRoute | None = None) -> None:
        self._connection, self._results, self._route = connection, results, route or InBulk()
        self._state = archive.state(results.path)

    def send(self) -> tuple[str, list[str]]:
        """Returns the id of the MLflow run, and those of the runs that hold each condition's traces."""
        results, (key, *condition_keys) = self._results, keys_of(self._results)
        top = self._open(key, results.manifest.run_id, {})
        parent = {PARENT_TAG: top.info.run_id}
        leaves = [
            self._open(key, f"{results.manifest.run_id} {condition.info.name}", parent)
            for key, condition in zip(condition_keys, results.conditions, strict=False)
        ]
        is_news = top.data.tags.get(archive.ARCHIVE_TAG) != self._state
        # The server is busy with traces while the archive is packed.
        with ThreadPoolExecutor(1) as thread, tempfile.TemporaryDirectory() as folder:
            packed = thread.submit(archive.pack, results.path, Path(folder, archive.ARCHIVE)) if is_news else None
            inputs = dataset_inputs(self._connection, results.manifest, mirrors=is_news)
            for run, condition in zip(leaves or [top], results.conditions, strict=True):
                self._describe(run, condition, inputs, with_files=is_news)
                TraceSync(self._connection, results, run.info.run_id, self._route).sync(condition.rows)
            if leaves:
                self._describe(top, results, inputs, with_files=is_news)
            if packed:
                packed.result()
                self._connection.client.log_artifact(top.info.run_id, f"{folder}/{archive.ARCHIVE}")
        self._close([*leaves, top])
        if is_news:
            self._connection.client.set_tag(top.info.run_id, archive.ARCHIVE_TAG, self._state, synchronous=True)
        return top.info.run_id, [run.info.run_id for run in leaves or [top]]

    def _open(self, key: str, name: str, tags: dict[str, str]) -> Run:
        tags = {**tags, EVAL_TAG: text.clean(self._results.manifest.eval_name), "mlflow.runType": "genai_evaluate"}
        return open_run(self._connection, key, name, self._results.metadata.created_at, tags)

    def _describe(
        self, run: Run, part: Results | ConditionResults, inputs: list[DatasetInput], *, with_files: bool
    ) -> None:
        results, client, run_id = self._results, self._connection.client, run.info.run_id
        tags = figures.tags(results, part, part.gate) | _TABLE_TAG
        update_run(
            self._connection, run, figures.params(results, part), figures.metrics(results, part, part.gate), tags
        )
        if with_files or run.info.status != "FINISHED":
            client.log_inputs(run_id, inputs)
            client.log_text(run_id, json.dumps(figures.table(part)), TABLE)
            for path in filter(Path.exists, (results.path / name for name in _PAGES)):
                client.log_artifact(run_id, str(path))

    def _close(self, runs: Sequence[Run]) -> None:
        metadata = self._results.metadata
        ended = milliseconds(metadata.finished_at or metadata.created_at)
        for run in runs:
            if (run.info.status, run.info.end_time) != ("FINISHED", ended):
                self._connection.client.set_terminated(run.info.run_id, "FINISHED", ended)


def links(connection: Connection, results: Results, top: str, leaves: Sequence[str]) -> dict[str, str]:
    found = {"MLflow": connection.link(top)}
    if len(leaves) > 1:
        found["Compare"] = connection.link(leaves[0], ",".join(leaves[1:]))
    elif (kept := results.manifest.judging.baseline) and (
        baseline := find_run(connection, run_key(kept.eval_name, kept.run_id, kept.created_at))
    ):
        found["Compare"] = connection.link(baseline.info.run_id, top)
    return found
