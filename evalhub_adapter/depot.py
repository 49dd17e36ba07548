"""Where a client and its pods leave things for each other: an MLflow experiment, the one store that both can reach."""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import UsageError
from agent_eval_core.shipping.parcel import Parcel, unpack
from mlflow_plugin.connection import Connection, all_pages, connect

EXPERIMENT = "agent-eval transfers"
_FILE = "parcel.tar.gz"
_DIGEST, _JOB, _SHARD, _BEAT = (f"agent_eval.{name}" for name in ("parcel", "job", "shard", "beat"))


class ShardState(NamedTuple):
    record: str
    """The id of the MLflow run that stands for it."""
    beat: str
    """Changes for as long as the shard lives."""
    done: int
    parcel: str | None
    """The digest of what it left, once it has."""


class Depot:
    def __init__(self, connection: Connection) -> None:
        self._client, self._experiment = connection.client, connection.experiment_id

    def send(self, parcel: Parcel, name: str) -> str:
        """Returns the digest. Content that is there already is not uploaded again."""
        with tempfile.TemporaryDirectory() as folder:
            digest = parcel.pack(f"{folder}/{_FILE}")
            if not self._holder(digest):
                self._upload(self._client.create_run(self._experiment, run_name=name).info.run_id, folder, digest)
        return digest

    def receive(self, digest: str, destination: Path, record: str | None = None) -> None:
        if not (record := record or self._holder(digest)):
            raise UsageError(
                f"MLflow does not have the archive {digest[:12]}; is it the server and workspace that the client uses?"
            )
        with tempfile.TemporaryDirectory() as folder:
            unpack(self._client.download_artifacts(record, _FILE, folder), destination, digest)

    def open_shard(self, job_id: str, shard: int) -> str:
        tags = {_JOB: job_id, _SHARD: str(shard)}
        return str(self._client.create_run(self._experiment, tags=tags, run_name=f"{job_id} shard {shard}").info.run_id)

    def beat(self, record: str, done: int) -> None:
        self._client.set_tag(record, _BEAT, f"{done} {time.time()}", synchronous=True)

    def hand_in(self, record: str, parcel: Parcel) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self._upload(record, folder, parcel.pack(f"{folder}/{_FILE}"))

    def shards(self, job_id: str) -> dict[int, ShardState]:
        states = {}
        for run in reversed(list(self._search(_JOB, job_id))):
            tags = run.data.tags
            beat = tags.get(_BEAT, "0")
            states[int(tags[_SHARD])] = ShardState(run.info.run_id, beat, int(beat.split()[0]), tags.get(_DIGEST))
        return states

    def claim_merge(self, first: ShardState, shard: int) -> bool:
        """Several shards can see all the others at once. A param can be set only once, so only one of them wins."""
        from mlflow.exceptions import MlflowException

        try:
            self._client.log_param(first.record, "merged_by", str(shard), synchronous=True)
        except MlflowException:
            if self._client.get_run(first.record).data.params.get("merged_by") is None:
                raise
        return bool(self._client.get_run(first.record).data.params["merged_by"] == str(shard))

    def _upload(self, record: str, folder: str, digest: str) -> None:
        self._client.log_artifact(record, f"{folder}/{_FILE}")
        self._client.set_tag(record, _DIGEST, digest, synchronous=True)
        self._client.set_terminated(record)

    def _holder(self, digest: str) -> str | None:
        return next((run.info.run_id for run in self._search(_DIGEST, digest)), None)

    def _search(self, tag: str, value: str) -> Iterator[Any]:
        if not re.fullmatch(r"[\w-]+", value):
            raise UsageError(f"{value!r} is not an id")
        return all_pages(
            self._client.search_runs, experiment_ids=[self._experiment], filter_string=f"tags.`{tag}` = '{value}'"
        )


@contextmanager
def open_depot(tracking_uri: str) -> Iterator[Depot]:
    with connect(Mlflow(tracking_uri=tracking_uri, experiment=EXPERIMENT), only_talks=False) as connection:
        yield Depot(connection)
