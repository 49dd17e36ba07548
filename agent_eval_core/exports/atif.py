"""Harbor's Agent Trajectory Interchange Format: one trajectory on each line."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from agent_eval_core.agents.events import LONGEST_TEXT, Event, is_root
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.records import Row
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory

_Json = dict[str, Any]
_VERSION = "ATIF-v1.8"


def as_atif(run: RunDirectory) -> Iterator[str]:
    conditions = {each.name: each for each in run.manifest.conditions}
    for row in filter(lambda row: row.is_measured, run.rows()):
        condition = conditions[row.condition]
        agent = {"name": condition.agent, "version": row.agent_version or run.metadata.agent_version or "unknown"}
        trajectory = _trajectory(run, row, _known(agent, model_name=row.model or condition.model))
        yield json.dumps(trajectory, ensure_ascii=False, separators=(",", ":")) + "\n"


def _trajectory(run: RunDirectory, row: Row, agent: _Json) -> _Json:
    evidence = Evidence(str(run.path), row.case_id, row.task_id, run.manifest.judging.view, {})
    asked, events = evidence.excerpt(layout.PROMPT, LONGEST_TEXT), list[Event]()
    with suppress(FileNotFoundError):  # another tool's run has no such folder
        asked = asked or evidence.outputs()["inputs"]
        events = [event for step in row.steps or [None] for event in evidence.events(step)]
    if not events and (said := evidence.excerpt(layout.STDOUT, LONGEST_TEXT)):
        events = [{"type": "assistant", "text": said}]
    threads: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        threads["" if is_root(event) else event.get("parent_tool_use_id") or event["agent_id"]].append(event)
    own = threads.pop("", [])
    steps = {name: _steps(thread, threads) for name, thread in threads.items()}
    head = {"schema_version": _VERSION, "agent": agent}
    return _known(
        head,
        session_id=run.manifest.run_id,
        trajectory_id=row.case_id,
        steps=_numbered([{"source": "user", "message": asked}, *_steps(own, threads)]),
        subagent_trajectories=[
            {**head, "trajectory_id": name, "steps": _numbered(some)} for name, some in steps.items() if some
        ]
        or None,
        final_metrics=_metrics(row) or None,
        extra={
            "outcome": row.outcome,
            "error": row.error,
            "verdicts": {name: each.value for name, each in row.verdicts.items()},
        },
    )


def _steps(events: Iterable[Event], subagents: dict[str, list[Event]]) -> list[_Json]:
    """A tool's result belongs to the step that called it."""
    steps, results = [], dict[str, _Json]()
    for event in events:
        if event["type"] == "assistant":
            calls = event.get("tools") or []
            observed = [{"source_call_id": call["id"]} for call in calls]
            for result in observed:
                results[name := result["source_call_id"]] = result
                if any(each["type"] == "assistant" for each in subagents.get(name, ())):
                    result["subagent_trajectory_ref"] = [{"trajectory_id": name}]
            step = _known(
                {"source": "agent", "message": event.get("text") or ""},
                timestamp=_time(event.get("timestamp")),
                reasoning_content=event.get("thinking"),
                tool_calls=[
                    {"tool_call_id": each["id"], "function_name": each["name"], "arguments": each["input"]}
                    for each in calls
                ]
                or None,
                observation={"results": observed} if calls else None,
            )
            steps.append(step)
        elif event["type"] == "tool_result" and event["tool_use_id"] in results:
            results[event["tool_use_id"]] |= {"content": event["content"], "extra": {"is_error": event["is_error"]}}
    return steps


def _metrics(row: Row) -> _Json:
    tokens = row.token_usage or {}
    read = [tokens[kind] for kind in ("input", "cache_read", "cache_create") if kind in tokens]
    return _known(
        {},
        total_prompt_tokens=sum(read) if read else None,
        total_completion_tokens=tokens.get("output"),
        total_cached_tokens=tokens.get("cache_read"),
        total_cost_usd=row.cost_usd,
    )


def _numbered(steps: list[_Json]) -> list[_Json]:
    return [{"step_id": number, **step} for number, step in enumerate(steps, 1)]


def _time(stamp: Any) -> str | None:
    """A `cli` agent can print anything there."""
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(stamp).isoformat()
    return None


def _known(fields: _Json, **more: Any) -> _Json:
    return fields | {name: value for name, value in more.items() if value is not None}
