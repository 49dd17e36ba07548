"""What is sent, checked against MLflow's own rules."""

import inspect

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.entities import Span
from mlflow.store.tracking.rest_store import RestStore
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracing.client import TracingClient
from mlflow.utils.validation import _validate_metric_name

from mlflow_plugin import text
from mlflow_plugin.spans import Node, Timeline, as_spans

NAMES = st.text(st.sampled_from("ab./ [@\0\n\ud800é"), min_size=1, max_size=8) | st.text(min_size=1, max_size=400)


@given(NAMES, NAMES)
def test_any_name_becomes_a_valid_key_of_its_own(one, other):
    _validate_metric_name(f"{text.key(one, 200)}/pass_rate")
    assert len(text.key(one)) <= 250
    assert (text.key(one) == text.key(other)) == (one == other)


@pytest.mark.parametrize("store", [RestStore, SqlAlchemyStore])
@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("start_trace", {"trace_info"}),
        ("log_spans", {"location", "spans"}),
        ("query_trace_metrics", {"experiment_ids", "view_type", "metric_name", "aggregations", "filters"}),
        ("delete_assessment", {"trace_id", "assessment_id"}),
        ("_load_dataset_records", {"dataset_id", "max_results"}),
        ("upsert_dataset_records", {"dataset_id", "records"}),
        ("delete_dataset_records", {"dataset_id", "dataset_record_ids"}),
    ],
)
def test_the_calls_that_are_not_public_are_still_there(store, method, parameters):
    assert parameters <= inspect.signature(getattr(store, method)).parameters.keys()
    assert list(inspect.signature(TracingClient._upload_trace_data).parameters) == ["self", "trace_info", "trace_data"]


def test_a_subagents_work_lies_under_the_call_that_started_it():
    def at(second, kind, **fields):
        return {"type": kind, "timestamp": f"1970-01-01T00:00:{second:02}Z", **fields}

    def call(second, name, **fields):
        return at(second, "assistant", tools=[{"id": name, "name": name, "input": {}}], **fields)

    def result(second, name, **fields):
        return at(second, "tool_result", tool_use_id=name, content="no", **{"is_error": False, **fields})

    root = Node("root", "AGENT", 0, 0)
    Timeline(root, "main", {}).add(
        [
            at(1, "assistant", text="Delegating.", _msg_id="m"),
            call(2, "Agent", _msg_id="m"),
            result(3, "Agent"),
            call(4, "Read", parent_tool_use_id="Agent", _model="small"),
            result(6, "Read", parent_tool_use_id="Agent", is_error=True),
            call(7, "Bash"),
        ]
    )
    spans = list(map(Span.from_dict, as_spans(root, f"tr-{'1' * 32}")))
    names = {span.span_id: span.name for span in spans}
    assert [
        (names.get(span.parent_id), span.name, span.span_type, span.start_time_ns // 10**9, span.end_time_ns // 10**9)
        for span in spans
    ] == [
        (None, "root", "AGENT", 0, 7),
        ("root", "main", "LLM", 0, 2),
        ("root", "Agent", "AGENT", 2, 6),
        ("Agent", "small", "LLM", 2, 4),
        ("Agent", "Read", "TOOL", 4, 6),
        ("root", "main", "LLM", 3, 7),
        ("root", "Bash", "TOOL", 7, 7),
    ]
    assert [span.name for span in spans if span.status.status_code == "ERROR"] == ["Read", "Bash"]
