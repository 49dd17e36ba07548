"""Brings an MLflow run's traces in line with the trials, sending only what is missing or has changed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from mlflow.entities import TraceInfo

from agent_eval_core.analysis.results import Results
from agent_eval_core.records import Row
from mlflow_plugin import location, text
from mlflow_plugin.connection import Connection, Refusal, all_pages
from mlflow_plugin.spans import Json
from mlflow_plugin.trial_trace import DIGEST_TAG, SOURCE_ID, TRIAL_TAG, TrialTrace

_TRIALS_AT_ONCE = 20
_THREADS = 3
_MOST_SPANS = 5_000
_MOST_CHARACTERS = 16 * 2**20

Upload = Sequence[tuple[TraceInfo, list[Json]]]


class SpanRoute(Protocol):
    is_counted: bool
    """The server indexes these spans, so their number can be read back."""

    def has(self, info: TraceInfo) -> bool: ...

    def send(self, connection: Connection, traces: Upload) -> None: ...


class InBulk:
    is_counted = True

    def has(self, info: TraceInfo) -> bool:
        return info.tags.get("mlflow.trace.spansLocation") not in (None, "ARTIFACT_REPO")

    def send(self, connection: Connection, traces: Upload) -> None:
        for request in _in_requests([span for _, spans in traces for span in spans]):
            connection.internals.save_spans(connection.experiment_id, request)


class AsArtifacts:
    """For a proxy that forwards only MLflow's `/api` paths, as the sidecar in an EvalHub pod does."""

    is_counted = False

    def has(self, info: TraceInfo) -> bool:
        return False

    def send(self, connection: Connection, traces: Upload) -> None:
        for info, spans in traces:
            connection.internals.save_spans_as_artifact(info, spans)


def stored_traces(connection: Connection, run_id: str) -> list[TraceInfo]:
    """All of the run's, without their spans: also those that the agent or a person added."""
    traces = all_pages(
        connection.client.search_traces,
        locations=[connection.experiment_id],
        filter_string=f"request_metadata.`mlflow.sourceRun` = '{run_id}'",
        include_spans=False,
        max_results=500,
    )
    return [trace.info for trace in traces]


class TraceSync:
    def __init__(self, connection: Connection, results: Results, run_id: str, route: SpanRoute) -> None:
        self._connection, self._results, self._run_id, self._route = connection, results, run_id, route

    def sync(self, rows: Sequence[Row]) -> None:
        """The second round is for a trace whose spans arrived only in part."""
        for resends_spans in (False, True):
            stored: dict[str, list[TraceInfo]] = {}
            for info in stored_traces(self._connection, self._run_id):
                stored.setdefault(info.tags.get(TRIAL_TAG, ""), []).append(info)
            threads = ThreadPoolExecutor(_THREADS if location.is_server(self._connection.uri) else 1)
            try:
                groups = (rows[start : start + _TRIALS_AT_ONCE] for start in range(0, len(rows), _TRIALS_AT_ONCE))
                sent = [threads.submit(self._send, group, stored, resends_spans) for group in groups]
                expected = {trace_id: sizes for future in sent for trace_id, sizes in future.result().items()}
            finally:
                threads.shutdown(cancel_futures=True)
            if not (shortfall := self._shortfall(expected)):
                return
        raise Refusal(f"holds {shortfall}")

    def _send(
        self, rows: Sequence[Row], stored: dict[str, list[TraceInfo]], resends: bool
    ) -> dict[str, tuple[int, int]]:
        """Returns each trace's number of spans and of assessments."""
        connection, sizes, upload, replaced = self._connection, {}, [], []
        for row in rows:
            trace = TrialTrace(self._results, row, connection.experiment_id, self._run_id)
            info, earlier = trace.info(), stored.get(text.clean(row.case_id), [])
            sizes[trace.id] = len(trace.spans), len(info.assessments)
            current = next((each for each in earlier if each.trace_id == trace.id), None)
            older = [each for each in earlier if each is not current]
            if not current or older or resends or current.tags.get(DIGEST_TAG) != info.tags[DIGEST_TAG]:
                saved = self._save(info, current, older)
            else:
                saved = current
            if resends or not (current and self._route.has(current)):
                upload.append((saved, trace.spans))
            replaced += [each.trace_id for each in older]
        self._route.send(connection, upload)
        if replaced:
            connection.client.delete_traces(connection.experiment_id, trace_ids=replaced)
        return sizes

    def _save(self, info: TraceInfo, current: TraceInfo | None, older: Sequence[TraceInfo]) -> TraceInfo:
        ours = {assessment.assessment_id: assessment for assessment in info.assessments}
        for assessment in current.assessments if current else ():
            if assessment.assessment_id in ours:
                ours[assessment.assessment_id].valid = assessment.valid  # a person's override stays in force
            elif assessment.source.source_id == SOURCE_ID:
                self._connection.internals.delete_assessment(info.trace_id, assessment.assessment_id or "")
        for assessment in (each for trace in older for each in trace.assessments if each.source.source_id != SOURCE_ID):
            assessment.assessment_id = f"a-{text.digest(info.trace_id, assessment.assessment_id)}"
            assessment.trace_id, assessment.span_id, assessment.overrides = info.trace_id, None, None
            info.assessments.append(assessment)
        return self._connection.internals.save_trace(info)

    def _shortfall(self, expected: dict[str, tuple[int, int]]) -> str | None:
        connection = self._connection
        found = [info for info in stored_traces(connection, self._run_id) if info.trace_id in expected]
        verdicts = sum(each.source.source_id == SOURCE_ID for info in found for each in info.assessments)
        spans = (
            connection.internals.count_spans(connection.experiment_id, self._run_id) if self._route.is_counted else None
        )
        wanted_spans, wanted_verdicts = map(sum, zip(*expected.values(), strict=True))
        counts = {
            "traces": (len(found), len(expected)),
            "verdicts": (verdicts, wanted_verdicts),
            "spans": (spans, wanted_spans),
        }
        short = [f"{has} of {needs} {kind}" for kind, (has, needs) in counts.items() if has is not None and has < needs]
        return f"only {' and '.join(short)}" if short else None


def _in_requests(spans: list[Json]) -> Iterator[list[Json]]:
    """Within the server's limits on spans and on bytes."""
    request: list[Json] = []
    size = 0
    for span in spans:
        request.append(span)
        size += sum(map(len, span["attributes"].values()))
        if len(request) >= _MOST_SPANS or size >= _MOST_CHARACTERS:
            yield request
            request, size = [], 0
    if request:
        yield request
