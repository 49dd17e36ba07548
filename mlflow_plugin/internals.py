"""Every call to a part of MLflow that is not public. Its public API sends spans through a queue that drops them."""

from collections.abc import Sequence
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Span, TraceData, TraceInfo
from mlflow.entities.trace_metrics import AggregationType, MetricAggregation, MetricViewType
from mlflow.exceptions import MlflowException

Json = dict[str, Any]


class Internals:
    def __init__(self, client: MlflowClient) -> None:
        self._tracing: Any = client._tracing_client
        self._store: Any = self._tracing.store

    def save_trace(self, info: TraceInfo) -> TraceInfo:
        """Creates or updates the trace and the assessments that it names. Other assessments stay."""
        saved: TraceInfo = self._store.start_trace(trace_info=info)
        return saved

    def save_spans(self, experiment_id: str, spans: Sequence[Json]) -> None:
        self._store.log_spans(location=experiment_id, spans=list(map(Span.from_dict, spans)))

    def save_spans_as_artifact(self, info: TraceInfo, spans: Sequence[Json]) -> None:
        self._tracing._upload_trace_data(info, TraceData(spans=list(map(Span.from_dict, spans))))

    def count_spans(self, experiment_id: str, run_id: str) -> int | None:
        """None from a server that is too old to say."""
        try:
            points = self._store.query_trace_metrics(
                experiment_ids=[experiment_id],
                view_type=MetricViewType.SPANS,
                metric_name="span_count",
                aggregations=[MetricAggregation(AggregationType.COUNT)],
                filters=[f"trace.metadata.`mlflow.sourceRun` = '{run_id}'"],
            )
        except MlflowException as error:
            if error.error_code == "ENDPOINT_NOT_FOUND":
                return None
            raise
        return int(sum(point.values["COUNT"] for point in points))

    def delete_assessment(self, trace_id: str, assessment_id: str) -> None:
        self._store.delete_assessment(trace_id=trace_id, assessment_id=assessment_id)

    # The public dataset object ignores its client: it uses the process's tracking URI, and imports pandas.

    def records(self, dataset_id: str) -> list[Json]:
        return [record.to_dict() for record in self._store._load_dataset_records(dataset_id, max_results=None)[0]]

    def merge_records(self, dataset_id: str, records: list[Json]) -> None:
        self._store.upsert_dataset_records(dataset_id=dataset_id, records=records)

    def delete_records(self, dataset_id: str, record_ids: list[str]) -> None:
        self._store.delete_dataset_records(dataset_id=dataset_id, dataset_record_ids=record_ids)
