"""The builtin judges that need no model. Each is a function of `outputs` and the judge's `arguments`."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent_eval_core.agents.events import Event, is_root, shortened

Outputs = Mapping[str, Any]
Result = tuple[bool | None, str]


def cost_budget(outputs: Outputs, max_cost_usd: float = 1.0) -> Result:
    spent = outputs.get("cost_usd")
    if spent is None:
        raise ValueError("the cost is unknown: the agent reported none, or traces.metrics is off")
    return spent <= max_cost_usd, f"spent ${spent:.4g} of ${max_cost_usd:.4g}"


def consulted_docs(
    outputs: Outputs,
    min_coverage: float = 0.8,
    match: str = "suffix",
    include_subagents: bool = True,
    include_grep: bool = True,
    preloaded_files: Sequence[str] = (),
) -> Result:
    if match not in ("suffix", "exact", "basename"):
        raise ValueError(f"match must be suffix, exact or basename, not {match!r}")
    expected = _as_list(outputs["annotations"].get("expected_files") or [])
    if not expected:
        return True, "the case expects no files"
    events = [event for event in _events(outputs) if include_subagents or is_root(event)]
    read = [*_as_list(preloaded_files), *_paths_read(events, include_grep)]
    missed = [path for path in expected if not any(_same_file(path, other, match) for other in read)]
    found = len(expected) - len(missed)
    rationale = f"read {found} of {len(expected)} expected files" + (f"; missed {', '.join(missed)}" if missed else "")
    return found / len(expected) >= min_coverage, rationale


def tool_call_validation(outputs: Outputs) -> Result:
    events = _events(outputs)
    if not events:
        return None, "the agent printed no events"
    results = [event for event in events if event["type"] == "tool_result" and is_root(event)]
    if watched := {call["name"] for call in outputs["tool_calls"]}:
        results = [result for result in results if result["tool_name"] in watched]
    if failed := [result for result in results if result["is_error"]]:
        first = f"{failed[0]['tool_name']}: {shortened(failed[0]['content'], 1000)}"
        return False, f"{len(failed)} of {len(results)} tool calls failed, the first being {first}"
    return True, f"none of {len(results)} tool calls failed"


def skill_triggered(outputs: Outputs, skill: str) -> Result:
    """The rationale's first two words are what precision and recall are counted from."""
    if not (events := _events(outputs)):
        raise ValueError("the agent printed no events, so it is not known which skills it used")
    should = outputs["annotations"].get("should_trigger", True)
    if not isinstance(should, bool):
        raise ValueError(f"the annotation should_trigger must be true or false, not {should!r}")
    name = skill.rpartition(":")[2]
    calls = (call for event in events for call in event.get("tools", ()) if call["name"] == "Skill")
    has_called = any(str(call["input"].get("skill")).lstrip("/").rpartition(":")[2] == name for call in calls)
    did = has_called or any(
        _same_file(f"{name}/SKILL.md", path, "suffix") for path in _paths_read(events, False) if "/" in path
    )
    kind = f"{'true' if did == should else 'false'} {'positive' if did else 'negative'}"
    return did == should, f"{kind}: {skill} was {'' if did else 'not '}used, and should {'' if should else 'not '}be"


def validation(outputs: Outputs) -> Result:
    if outputs["error"]:
        return False, f"the agent did not finish: {outputs['error']}"
    if not (failed := [each for each in outputs["validation"] if each["exit_code"] != 0]):
        return True, "every command passed"
    return False, "\n".join(map(_failure, failed))


def hard_checks(outputs: Outputs) -> Result:
    checks = outputs["hard_checks"]
    failed = [f"{check['name']}: {check['message']}" for check in checks if check["status"] == "failed"]
    return not failed, "\n".join(failed) or f"all {len(checks)} passed"


def _failure(command: Mapping[str, Any]) -> str:
    ending = "timed out" if command["timeout"] else f"gave exit code {command['exit_code']}"
    last_line = (command["stderr"].strip() or command["stdout"].strip()).rpartition("\n")[2]
    return ": ".join(filter(None, (f"`{command['command']}` {ending}", last_line)))


def _events(outputs: Outputs) -> Sequence[Event]:
    if "events" not in outputs:
        raise ValueError("this judge needs traces.events")
    events: Sequence[Event] = outputs["events"]
    return events


def _as_list(paths: str | Sequence[str]) -> list[str]:
    return [paths] if isinstance(paths, str) else list(map(str, paths))


def _paths_read(events: Sequence[Event], include_grep: bool) -> Iterator[str]:
    failed = {event["tool_use_id"] for event in events if event.get("is_error")}
    for call in (call for event in events for call in event.get("tools", ()) if call.get("id") not in failed):
        if call["name"] == "Bash":
            yield from call["input"].get("read_paths", ())
        elif call["name"] == "Read" or (call["name"] == "Grep" and include_grep):
            yield str(call["input"].get("file_path") or call["input"].get("path") or ".")


def _same_file(expected: str, read: str, match: str) -> bool:
    ours, theirs = (posixpath.normpath(path).strip("/").split("/") for path in (expected, read))
    length = {"basename": 1, "suffix": min(len(ours), len(theirs)), "exact": max(len(ours), len(theirs))}[match]
    return ours[-length:] == theirs[-length:]
