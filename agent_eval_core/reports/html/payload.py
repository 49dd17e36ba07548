"""The trials and their evidence, as one compressed stream of JSON lines that the page inflates.

The last line is about the run. Each trial has a share of a fixed budget, so neither the page nor this process grows
with what the agents wrote.
"""

import base64
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agent_eval_core.records import Row
from agent_eval_core.reports.html.annotations import Groups, read_annotations
from agent_eval_core.reports.html.excerpts import Room, listing
from agent_eval_core.reports.html.neighbours import baseline_folder
from agent_eval_core.reports.html.stored_files import StoredFiles
from agent_eval_core.reports.lines import MARKS, Line, Tone, dollars, duration, figure
from agent_eval_core.reports.trial_view import TrialView, sample_lines
from agent_eval_core.reports.view import RunView
from agent_eval_core.store import layout
from agent_eval_core.text import plural

_Json = dict[str, Any]
TEXT_BUDGET, _IMAGE_BUDGET = 12_000_000, 6_000_000
_LEAST_SHARE, _MOST_SHARE = 12_000, 600_000
_FAILING_WEIGHT = 4
_SHORTEST_REASON, _LONGEST_REASON = 120, 10_000
_LONGEST_LABEL = 80
_CHECK_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "skipped": "quiet"}
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def payload(view: RunView) -> str:
    packer = zlib.compressobj(level=1)
    parts = [packer.compress(f"{_as_json(each)}\n".encode()) for each in _Trials(view).lines()]
    return base64.b64encode(b"".join([*parts, packer.flush()])).decode()


class _Trials:
    def __init__(self, view: RunView) -> None:
        self._view, self._judging = view, view.results.manifest.judging
        self._run = os.path.realpath(view.results.path)
        self._baseline = baseline_folder(view.results)
        self._images, self._groups = Room(_IMAGE_BUDGET), Groups()
        self._regressed: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for each in view.results.conditions:
            for judge, difference in each.comparison.differences.items() if each.comparison else ():
                for case in difference.regressed:
                    self._regressed[each.info.name, case].append(judge)

    def lines(self) -> Iterator[_Json]:
        """The failing trials come first, and get larger shares."""
        failing = {trial.row.case_id for trial in self._view.failing}
        weights = [(_FAILING_WEIGHT if trial.row.case_id in failing else 1, trial) for trial in self._view.trials]
        left, weight_left = TEXT_BUDGET, sum(weight for weight, _ in weights)
        for weight, trial in sorted(weights, key=lambda each: -each[0]):
            share = min(max(left * weight // weight_left, _LEAST_SHARE), _MOST_SHARE) if left > 0 else 0
            yield self._trial(trial, room := Room(share)) | {"failing": weight > 1}
            left, weight_left = left - share + room.left, weight_left - weight
        baseline = self._judging.baseline
        yield {
            "judges": [judge.name for judge in self._judging.everyone],
            "conditions": [each.name for each in self._view.results.manifest.conditions if each.name],
            "groups": self._groups.by_key(),
            "baseline": baseline and {"id": baseline.run_id, "found": bool(self._baseline)},
            "marks": MARKS,
        }

    def _trial(self, trial: TrialView, room: Room) -> _Json:
        row, has_room = trial.row, room.left > 0
        path, annotations = read_annotations(self._run, row.task_id)
        self._groups.add(row.task_id, annotations)
        reward = self._view.results.rewards[row.case_id].value
        found = {
            "id": row.case_id,
            "case": row.task_id,
            "condition": row.condition,
            "tone": trial.tone,
            "outcome": trial.ending.subject,
            "error": row.error and _reason(row.error, room),
            "verdicts": {line.subject: self._verdict(row, line, room) for line in trial.verdicts},
            "regressed": self._regressed.get((row.condition, row.task_id)),
            "time": None if row.duration_s is None else (row.duration_s, duration(row.duration_s)),
            "cost": None if row.cost_usd is None else (row.cost_usd, dollars(row.cost_usd)),
            "reward": None if reward is None else figure(reward),
        }
        if has_room:
            notes = room.fit(annotations.decode(errors="replace"), room.half(4_000))
            found |= {"annotations": notes and {"name": path, "text": notes}, **_about(row, room)}
            with suppress(OSError):  # the page then points to the folder
                found |= self._evidence(row, room)
        return {key: value for key, value in found.items() if value}

    def _verdict(self, row: Row, line: Line, room: Room) -> _Json:
        verdict = row.verdicts[line.subject]
        found: _Json = {"tone": line.tone, "text": line.text[:_LONGEST_LABEL]}
        if line.detail and (room.left > 0 or line.tone in ("bad", "unsure")):
            found["why"] = _reason(line.detail, room)
        if isinstance(verdict.value, int | float):
            found["value"] = verdict.value
        if verdict.samples and room.left > 0:
            samples = sample_lines(line.subject, verdict, self._judging)
            found["samples"] = [{"tone": s.tone, "text": s.text, "why": _reason(s.detail, room)} for s in samples]
        return found

    def _evidence(self, row: Row, room: Room) -> _Json:
        folder, paths = f"{layout.CASES}/{row.case_id}", self._judging.view.paths
        files = StoredFiles(self._run, folder, room)
        found: _Json = {"read": True, "inputs": files.inputs()}
        found["outputs"], found["has_more_outputs"] = files.outputs(paths, self._images)
        found["patch"], found["before"] = files.patch(), self._before(row, found["outputs"], room)
        steps = {f"{layout.STEPS}/{step}/": f"{folder}/{layout.STEPS}/{step}" for step in row.steps or ()}
        calls = {under: StoredFiles(self._run, place, room) for under, place in steps.items()} or {"": files}
        timelines = ((under, each.timeline()) for under, each in calls.items())
        found["timelines"] = [each | {"name": under + layout.EVENTS} for under, each in timelines if each]
        found["logs"] = [log | {"name": under + log["name"]} for under, each in calls.items() for log in each.logs()]
        return found

    def _before(self, row: Row, outputs: list[_Json], room: Room) -> _Json | None:
        """The baseline's trial of this case, with the same repetition if it has one."""
        baseline = self._judging.baseline
        if not baseline or not (trials := baseline.cases_for(row.condition).get(row.task_id)):
            return None
        old = next((each for each in trials if each.trial_index == row.trial_index), trials[0])
        before: _Json = {"id": old.case_id, "scores": old.scores}
        if self._baseline and (files := StoredFiles(str(self._baseline), f"{layout.CASES}/{old.case_id}", room)).exist:
            theirs, before["has_more_outputs"] = files.outputs(self._judging.view.paths, self._images)
            whole = [each for each in outputs if "cut" not in each and ("text" in each or "image" in each)]
            before["outputs"] = [{"name": each["name"], "same": True} if each in whole else each for each in theirs]
        return before


def _reason(text: str, room: Room) -> str:
    return room.fit(text, max(room.half(2 * _LONGEST_REASON) // 2, _SHORTEST_REASON))


def _about(row: Row, room: Room) -> _Json:
    """What the row itself has to tell."""
    facts = [
        row.model,
        row.num_turns and plural(row.num_turns, "turn"),
        row.token_usage and f"{sum(row.token_usage.values()):,} tokens",
        row.is_control and "a control",
        row.reused_from and f"reused from {row.reused_from}",
    ]
    notes = [
        *row.notes,
        row.redacted and f"Credentials replaced: {', '.join(row.redacted)}",
        row.deleted_files and f"Deleted: {', '.join(row.deleted_files)}",
        row.workspace_path and f"The workspace was kept in {row.workspace_path}",
    ]
    return {
        "facts": [str(fact)[:_LONGEST_LABEL] for fact in facts if fact],
        "notes": [_reason(str(note), room) for note in notes if note],
        "checks": [_check(*each, room) for each in _checks(row)],
    }


def _checks(row: Row) -> Iterator[tuple[str, Line]]:
    """Each with the heading that it stands under."""
    for ran in row.validation:
        ending = "timed out" if ran.timeout else f"exit code {ran.exit_code}"
        printed = "\n".join(filter(None, (ran.stdout, ran.stderr)))
        yield "Validation", Line("good" if ran.exit_code == 0 else "bad", ran.command, ending, printed)
    for check in row.hard_checks or ():
        yield "Hard checks", Line(_CHECK_TONES[check.status], check.name, check.message, listing(check.evidence))
    for denial in row.permission_denials:
        yield "Denials", Line("unsure", str(denial.get("tool_name", "?")), "denied", listing(denial))


def _check(heading: str, line: Line, room: Room) -> _Json:
    texts = {"name": line.subject, "text": line.text, "evidence": line.detail}
    return {"heading": heading, "tone": line.tone} | {key: _reason(text, room) for key, text in texts.items()}
