"""Splits what one batch invocation left into the evidence of its cases."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.events import Event, block_texts, event_line
from agent_eval_core.agents.json_lines import as_object, as_text, read_objects
from agent_eval_core.judges.evidence import METRICS
from agent_eval_core.pipeline.batch_outputs import NoMapping, assign, owner_of
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.plan import batch_entries
from agent_eval_core.records import Outcome, TrialResult, Usage
from agent_eval_core.store import layout
from agent_eval_core.store.evidence_writer import EvidenceWriter


class BatchEvidence:
    """The invocation is stored whole in `folder`. Each case gets copies of its own files, and links to the logs."""

    def __init__(self, stage: Stage, sitting: Sitting, logs: Logs) -> None:
        self._stage, self._sitting, self._logs = stage, sitting, logs
        self.folder = f"{stage.run.path}/{layout.BATCHES}/{sitting.trials[0].id}"
        trees.remove(self.folder)
        counts = [len(batch_entries([trial.case])) for trial in sitting.trials]
        ends = itertools.accumulate(counts, initial=1)
        self._owners = {
            trial.case.id: range(*span) for trial, span in zip(sitting.trials, itertools.pairwise(ends), strict=True)
        }
        self._patterns = {output.path: output.batch_pattern for output in stage.plan.suite.config.outputs}

    def split(self, result: TrialResult, whole: EvidenceWriter) -> list[TrialResult]:
        try:
            files = {path: self._assign(path) for path in self._stage.view.paths}
        except NoMapping as error:
            files = {}
            if result.outcome is Outcome.COMPLETED:
                result = result.changed(outcome=Outcome.UNMEASURED, error=str(error))
        result = whole.finish(result)
        self._link_from_run()
        totals = {name: getattr(result, name) for name in (*METRICS, "permission_denials")}
        own_events, results = self._events_by_case(), []
        for place, trial in enumerate(self._sitting.trials):
            evidence = EvidenceWriter(
                self._stage.run.case_folder(trial.id), self._stage.view, self._stage.hooks.redactor
            )
            evidence.write(trial.condition.input_file_of(trial.case))
            for path, assigned in files.items():
                evidence.store_files(path, ((name, f"{self.folder}/{path}/{name}") for name in assigned[trial.case.id]))
            if trial.case.id in own_events:
                evidence.store_events(event_line(event).encode() for event in own_events[trial.case.id])
            evidence.link_to(self.folder, layout.SHARED_BY_BATCH)
            results.append(evidence.finish(self._share(result, place).changed(batch_totals=totals)))
        return results

    def _assign(self, path: str) -> dict[str, list[str]]:
        own_paths = self._sitting.condition.steps[0].agent.own_paths
        names = [name for name, _ in trees.files_under(f"{self.folder}/{path}") if f"{path}/{name}" not in own_paths]
        is_single_file = os.path.isfile(self._sitting.path / path)
        try:
            return assign(names, self._patterns[path] or ("*" if is_single_file else ""), self._owners)
        except NoMapping as error:
            raise NoMapping(f"{path} cannot be matched to the cases: {error}; give it a batch_pattern") from None

    def _link_from_run(self) -> None:
        """The format has a lone batch's files at the top of the run."""
        if len(self._sitting.trials) == len(self._stage.plan.trials):
            top = EvidenceWriter(str(self._stage.run.path), self._stage.view, self._stage.hooks.redactor)
            top.link_to(self.folder, (*layout.SHARED_BY_BATCH, *layout.BATCH_FILES))

    def _share(self, result: TrialResult, place: int) -> TrialResult:
        """An even part of what was spent, so that the rows add up to the invocation."""
        count = len(self._sitting.trials)

        def part(total: Any) -> Any:
            if isinstance(total, dict):
                return {name: part(value) for name, value in total.items()}
            return total // count + (place < total % count) if isinstance(total, int) else total and total / count

        spent = {name: part(getattr(result, name)) for name in (*Usage.model_fields, "duration_s")}
        return result.changed(**spent, **({"permission_denials": [], "hook_usage": None} if place else {}))

    def _events_by_case(self) -> dict[str, list[Event]]:
        """A subagent that was started for one case's entry is that case's agent."""
        patterns = [pattern for pattern in self._patterns.values() if pattern not in ("", "*")]
        labels = {each.format(n=n): case for each in patterns for case, owned in self._owners.items() for n in owned}
        events: dict[str, list[Event]] = {}
        for _, transcript in trees.files_under(self._logs.subagents) if labels and self._stage.view.events else ():
            task = _first_message(Path(transcript))
            words = [*re.findall(r"\bID=(\S+)", task), *re.findall(r"[\w-]+", task)]
            if case := next(filter(None, (owner_of(word, labels) for word in words)), None):
                events.setdefault(case, []).extend(_events(Path(transcript)))
        return events


def _first_message(transcript: Path) -> str:
    messages = (as_object(line["message"]).get("content") for line in read_objects(transcript) if "message" in line)
    content = next(messages, "")
    return as_text(content) or "\n".join(block_texts(content))


def _events(transcript: Path) -> Iterator[Event]:
    reader = ClaudeReader()
    return (event for line in read_objects(transcript) if "message" in line for event in reader.feed(line))
