"""Carries reviews between a run's `review.yaml` and its traces. What came from one side is never sent back to it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mlflow.entities import Assessment, AssessmentSource, Feedback, TraceInfo

from agent_eval_core.analysis.results import Results
from agent_eval_core.errors import Problem, UsageError, did_you_mean
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.review import REVIEW, Review, load_review, save_review
from mlflow_plugin import text
from mlflow_plugin.connection import Connection
from mlflow_plugin.runs import find_run
from mlflow_plugin.sync import keys_of
from mlflow_plugin.traces import stored_traces
from mlflow_plugin.trial_trace import SOURCE_ID, TRIAL_TAG

HUMAN_REVIEW = "human_review"


def push(connection: Connection, results: Results, redactor: Redactor) -> int:
    """Returns how many reviews were new or had changed."""
    path = results.path / REVIEW
    if not path.exists():
        raise UsageError(Problem("does not exist, so there is nothing to send", file=path))
    review, traces = load_review(results.path), _traces(connection, results)
    if unknown := sorted(review.feedback.keys() - traces.keys()):
        raise UsageError(
            *(
                Problem(f"the run has no such trial{did_you_mean(name, traces)}", f"feedback.{name}", path)
                for name in unknown
            )
        )
    sent = 0
    for trial, comment in review.feedback.items():
        info, rationale = traces[trial], text.clean(redactor.text(comment or "")).strip() or None
        earlier = next((each for each in info.assessments if _is_from(review, each)), None)
        if not earlier or (earlier.rationale or None) != rationale:
            source = AssessmentSource("HUMAN", _source_id(review))
            feedback = Feedback(
                HUMAN_REVIEW, value=not rationale, rationale=rationale, source=source, trace_id=info.trace_id
            )
            feedback.assessment_id = (
                earlier.assessment_id if earlier else f"a-{text.digest(info.trace_id, source.source_id)}"
            )
            connection.internals.save_trace(replace(info, assessments=[feedback], tags={}))
            sent += 1
    return sent


def pull(connection: Connection, results: Results) -> int:
    """Returns how many annotations the file now has from MLflow."""
    review = load_review(results.path)
    comments, theirs = dict(review.feedback), {}
    for trial, info in sorted(_traces(connection, results).items()):
        for assessment in sorted(info.assessments, key=lambda each: each.create_time_ms or 0):
            if _is_from(review, assessment):
                comments.setdefault(trial, assessment.rationale or "")
            elif assessment.source.source_id != SOURCE_ID and assessment.valid is not False:
                theirs[next(name for name in _names(trial, assessment) if name not in theirs)] = _entry(assessment)
    pulled = review.model_copy(update={"feedback": comments, "mlflow_feedback": theirs})
    if (comments, theirs) != (review.feedback, review.mlflow_feedback):
        save_review(results.path, pulled, results.manifest.run_id)
    return len(theirs)


def _traces(connection: Connection, results: Results) -> dict[str, TraceInfo]:
    runs = [run for key in keys_of(results) if (run := find_run(connection, key))]
    if not runs:
        raise UsageError(f"this run is not in MLflow; send it with: agent-eval mlflow sync {results.manifest.run_id}")
    traces = (info for run in runs for info in stored_traces(connection, run.info.run_id))
    return {info.tags[TRIAL_TAG]: info for info in traces if TRIAL_TAG in info.tags}


def _source_id(review: Review) -> str:
    return "eval-review" if review.reviewer == "human" else text.name(f"eval-review:{review.reviewer}")


def _is_from(review: Review, assessment: Assessment) -> bool:
    return (assessment.name, assessment.source.source_id) == (HUMAN_REVIEW, _source_id(review))


def _names(trial: str, assessment: Assessment) -> Iterator[str]:
    """Several people can give an annotation of the same name."""
    yield f"{trial}/{assessment.name}"
    yield f"{trial}/{assessment.name} ({assessment.source.source_id})"
    yield f"{trial}/{assessment.name} ({assessment.assessment_id})"


def _entry(assessment: Assessment) -> dict[str, Any]:
    given = assessment.feedback or assessment.expectation
    return {
        "value": given and given.value,
        "rationale": assessment.rationale or "",
        "source": assessment.source.source_id,
    }
