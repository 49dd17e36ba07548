"""A run as one JSON document, without its logs. Only `exported_at` differs from one export to the next."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import Any

from agent_eval_core.agents.json_lines import Json, as_object, load_object
from agent_eval_core.clock import now
from agent_eval_core.errors import UsageError
from agent_eval_core.exports.cases import COLUMNS, sorted_rows
from agent_eval_core.records import Row
from agent_eval_core.store import layout
from agent_eval_core.store.location import HARNESS
from agent_eval_core.store.run_directory import RunDirectory

_FIELDS = (*COLUMNS, "hard_evaluation_path", "soft_evaluation_payload_path", "soft_evaluation_result_path")
_AVERAGED = ("duration_seconds", "agent_duration_seconds", "total_tokens", "tool_call_count", "command_call_count")
_MOST_NAMES = 5
_NOT_REVIEWED = {"decision": "not_reviewed", "confidence": "unknown", "reviewer": "", "notes": "", "updated_at": None}
_EXPLANATION = {
    "local_only": "This export was made from the run's saved files. No agent was run and no model was asked for it.",
    "validation_confidence": {
        "high": "The case has validation commands, and all of them passed.",
        "medium": "The case has validation commands, and at least one failed or ran out of time.",
        "low": "No validation command ran, so nothing here shows that the change works.",
    },
    "hard_evaluation": {
        "score_meaning": "The number of checks that passed, out of those that were not skipped. None has a weight.",
        "skipped_meaning": "A skipped check counts neither for nor against the case.",
    },
    "soft_evaluation": {
        "mode": "payload-only",
        "meaning": "The payload is material for a later review. It has no score and never decides pass or fail.",
    },
    "manual_review": {"meaning": "A reviewer's decision. It stands beside the measured results and changes none."},
    "evidence_limits": [
        "Null means unknown, not zero. Telemetry holds only what the agent reported.",
        "A trial that was not measured has the status workspace_failed, overlay_failed or internal_error.",
        "Passed validation shows only what its commands test.",
        "The results hold for these tasks and settings. A small difference between variants can be chance.",
    ],
}


def as_compact_json(run: RunDirectory) -> str:
    reviews = as_object(_load(run, layout.MANUAL_REVIEWS).get("reviews"))
    cases = [_case(run, row, reviews) for row in sorted_rows(run)]
    is_validated = any(case["validation_status"] != "skipped" for case in cases)
    by_agent = groupby(cases, key=lambda case: case["agent_name"])
    document = {
        "export_schema_version": "2",
        "exported_at": now(),
        "source_files": _source_files(run),
        "case_count": len(cases),
        "agent_count": len({case["agent_name"] for case in cases}),
        "variant_count": len({case["variant"] for case in cases}),
        "task_count": len({case["task_id"] for case in cases}),
        "run": {"run_id": run.manifest.run_id, "metadata": _load(run, layout.METADATA)},
        "evaluation_explanation": _EXPLANATION,
        "cases": cases,
        "manual_reviews": {"schema_version": "1", "reviews": reviews},
        "agent_summaries": [_summary(name, list(own), is_validated=is_validated) for name, own in by_agent],
    }
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _load(run: RunDirectory, name: str) -> Json:
    try:
        return load_object(run.path / name)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _source_files(run: RunDirectory) -> list[str]:
    names: Sequence[str] = (layout.ROWS, layout.MANIFEST, layout.METADATA, layout.MANUAL_REVIEWS)
    if run.manifest.stored_by == HARNESS:
        names = (layout.SUMMARY, layout.RESULT, layout.COLLECTION)
    return [name for name in names if (run.path / name).is_file()]


def _case(run: RunDirectory, row: Row, reviews: Json) -> Json:
    flat = run.flat(row)
    return {
        **{name: flat[name] for name in _FIELDS},
        "manual_review": {"case_id": row.case_id, **_NOT_REVIEWED, **as_object(reviews.get(row.case_id))},
        "verdicts": {
            name: {"status": each.status, "value": each.value, "rationale": each.rationale, "error": each.error}
            for name, each in row.verdicts.items()
        },
    }


def _summary(agent_name: str | None, cases: Sequence[Json], *, is_validated: bool) -> Json:
    """A run without validation has no pass rate: 0 would say that everything failed."""
    passes = sum(case["status"] == "completed" and case["validation_status"] == "passed" for case in cases)
    tools: Counter[str] = Counter()
    for case in cases:
        tools.update(case["tool_calls_by_name"])
    return {
        "agent_name": agent_name,
        "cases": len(cases),
        "pass_rate": passes / len(cases) if is_validated else None,
        **{f"avg_{name}": _average([case[name] for case in cases]) for name in _AVERAGED},
        "telemetry_statuses": Counter(case["telemetry_status"] for case in cases),
        "common_tool_names": _commonest(tools),
        "common_model_names": _commonest(Counter(case["model_name"] for case in cases if case["model_name"])),
    }


def _average(values: Sequence[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_NAMES]
