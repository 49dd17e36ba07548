"""What one trial looks like as a trace."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlflow.entities import AssessmentError, AssessmentSource, Feedback, TraceInfo, TraceLocation, TraceState

from agent_eval_core.agents.events import Event, is_root
from agent_eval_core.analysis.results import Results
from agent_eval_core.config.judges import AGENT_COMPLETED
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.records import AgentResult, Outcome, Row, Verdict
from agent_eval_core.store import layout
from agent_eval_core.store.answers import stored_input
from mlflow_plugin import spans, text
from mlflow_plugin.spans import Json, Node, Timeline

SOURCE_ID = "agent-eval"
TRIAL_TAG = "agent_eval.trial"
DIGEST_TAG = "agent_eval.digest"
_LONGEST_PREVIEW = 1000
_LONGEST_OUTPUT = 20_000
_MOST_FILES = 20


@dataclass(frozen=True)
class TrialTrace:
    results: Results
    row: Row
    experiment_id: str
    run_id: str

    @cached_property
    def id(self) -> str:
        """A trial that is run again gets a new trace, since a trace's spans cannot be replaced."""
        return f"tr-{text.digest(self.run_id, self.row.case_id, self.row.started_at)}"

    @cached_property
    def spans(self) -> list[Json]:
        return spans.as_spans(self._root, self.id)

    def info(self) -> TraceInfo:
        row, root, count = self.row, self._root, len(self.spans)
        given = root.inputs["input"]
        shown = " · ".join(map(str, given.values())) if isinstance(given, dict) else json.dumps(given, default=str)
        assessments = list(self._assessments())
        tags = {"mlflow.traceName": root.name, "case": row.task_id, TRIAL_TAG: row.case_id, "outcome": row.outcome}
        totals = {
            "mlflow.trace.tokenUsage": root.attributes.get("mlflow.chat.tokenUsage"),
            "mlflow.trace.cost": root.attributes.get("mlflow.llm.cost"),
            "mlflow.trace.sizeStats": {"num_spans": count},
        }
        return TraceInfo(
            trace_id=self.id,
            trace_location=TraceLocation.from_experiment_id(self.experiment_id),
            request_time=root.start // 10**6,
            execution_duration=(root.end - root.start) // 10**6,
            state=TraceState.ERROR if root.error else TraceState.OK,
            request_preview=text.clean(f"{root.inputs['case']}: {shown}".removesuffix(": "), _LONGEST_PREVIEW),
            response_preview=text.clean(self._response_preview(), _LONGEST_PREVIEW),
            trace_metadata={
                "mlflow.sourceRun": self.run_id,
                "mlflow.trace_schema.version": "3",
                **{name: json.dumps(value) for name, value in totals.items() if value},
            },
            tags={
                **{name: text.clean(str(value)) for name, value in tags.items()},
                DIGEST_TAG: text.digest(
                    [(each.name, each.value, each.error_message, each.rationale) for each in assessments]
                ),
            },
            assessments=list(assessments),
        )

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(
            str(self.results.path), self.row.case_id, self.row.task_id, self.results.manifest.judging.view, {}
        )

    @cached_property
    def _root(self) -> Node:
        """Both comparison screens pair trials by these inputs, so nothing in them may differ between runs."""
        row, manifest = self.row, self.results.manifest
        label = row.task_id if row.trial_index == 1 else f"{row.task_id} (trial {row.trial_index})"
        started = spans.nanoseconds(row.started_at or self.results.metadata.created_at, 0)
        root = self._node(text.name(manifest.eval_name), row, started)
        root.inputs = {"case": label, "input": stored_input(self.results.path, row.task_id)}
        root.attributes |= {
            "per_model_usage": row.per_model_usage,
            "permission_denials": row.permission_denials or None,
        }
        root.outputs = {}
        if not row.started_at:
            return root
        for step, result in (row.steps or {}).items():
            root.children.append(self._node(step, result, root.children[-1].end if root.children else started))
            self._add_events(root.children[-1], result, step, root.inputs["input"])
        if not row.steps and self._has_own_events():
            self._add_events(root, row, None, root.inputs["input"])
        root.outputs = self._outputs()
        return root

    def _node(self, name: str, result: AgentResult, start: int) -> Node:
        end = start + round((result.duration_s or 0) * 1000) * 10**6
        return Node(name, "AGENT", start, end, error=result.error, attributes=spans.usage_attributes(result))

    def _add_events(self, node: Node, result: AgentResult, step: str | None, task: Any) -> None:
        Timeline(node, result.model, task).add(self._events[step])
        node.stretch()

    @cached_property
    def _events(self) -> dict[str | None, list[Event]]:
        steps: list[str | None] = list(self.row.steps or [None])
        return {step: self._evidence.events(step) for step in steps}

    def _has_own_events(self) -> bool:
        """A batch's cases share its events, which only the first of them shows."""
        link = f"{self._evidence.folder}/{layout.EVENTS}"
        return not os.path.islink(link) or os.path.basename(os.path.dirname(os.readlink(link))) == self.row.case_id

    def _outputs(self) -> Json:
        """The start of what the agent said and wrote. The archive has the whole."""
        events = [*self._events.values()][-1] if self._has_own_events() else []
        said = [event["text"] for event in events if event.get("text") and is_root(event)]
        response = said[-1] if said else "" if events else self._evidence.excerpt(layout.STDOUT, _LONGEST_OUTPUT)
        names = list(self._evidence.outputs()["files"])[:_MOST_FILES]
        files = {name: self._evidence.excerpt(name, _LONGEST_OUTPUT) for name in names}
        return {name: value for name, value in (("response", response), ("files", files)) if value}

    def _response_preview(self) -> str:
        outputs = self._root.outputs
        return self.row.error or outputs.get("response") or next(iter(outputs.get("files", {}).values()), "")

    def _assessments(self) -> Iterator[Feedback]:
        row = self.row
        unmeasured = Verdict.errored(f"unmeasured: {row.error}")
        completed = Verdict.scored(row.outcome is Outcome.COMPLETED, row.error) if row.is_measured else unmeasured
        for judge in self.results.manifest.judging.everyone:
            yield self._feedback(judge.name, row.verdicts.get(judge.name, unmeasured), needs_model=judge.needs_model)
        yield self._feedback(AGENT_COMPLETED, completed, needs_model=False)

    def _feedback(self, judge: str, verdict: Verdict, *, needs_model: bool) -> Feedback:
        feedback = Feedback(
            name=text.name(judge),
            value=text.clean_value(verdict.value),
            error=AssessmentError("JUDGE_ERROR", text.clean(verdict.error or ""))
            if verdict.status == "errored"
            else None,
            rationale=text.clean(verdict.rationale or "") or None,
            source=AssessmentSource("LLM_JUDGE" if needs_model else "CODE", SOURCE_ID),
            trace_id=self.id,
        )
        feedback.assessment_id = f"a-{text.digest(self.id, judge)}"
        return feedback
