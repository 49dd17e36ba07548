"""`--reuse`: takes over an earlier run's trials where nothing that decides them has changed."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from agent_eval_core import trees
from agent_eval_core.baseline.find import locate_baseline
from agent_eval_core.errors import UsageError
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.records import PlannedTrial, Row
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory, write_atomically
from agent_eval_core.store.sidecars import write_sidecars


class Reusable(NamedTuple):
    run: RunDirectory
    pairs: Sequence[tuple[Trial, Row]]

    def summary(self, to_do: int) -> str:
        why = "" if self.pairs else "; the cases, the conditions, the skill files or the agent's version differ"
        return f"--reuse takes {len(self.pairs)} of {to_do} trials from {self.run.manifest.run_id}{why}"


def open_earlier(plan: Plan) -> RunDirectory:
    """Raises UsageError."""
    if plan.suite.config.execution.mode == "batch" or plan.in_repository:
        reason = "a batch's trials depend on each other" if not plan.in_repository else "the project itself has no hash"
        raise UsageError(f"--reuse cannot be used here: {reason}")
    try:
        run = RunDirectory(locate_baseline(plan.options.reuse or "", plan.suite.file))
        if plan.options.run_id and run.path == plan.suite.file.runs_folder / plan.options.run_id:
            raise UsageError("a run cannot reuse itself; choose another --run-id")
        _ = run.manifest
    except UsageError as error:
        raise UsageError(f"--reuse: {error}") from None
    return run


def find_reusable(plan: Plan, done: Collection[str] = ()) -> Reusable:
    """No trial is taken twice: two conditions that are alike would otherwise seem to agree perfectly."""
    run, offered = open_earlier(plan), defaultdict[object, dict[str | None, Row]](dict)
    for row in run.rows():
        if row.is_measured and _is_whole(run, row):
            offered[_key(row, row.agent_version)][row.condition] = row
    taken: dict[str, Row] = {}
    for insists_on_name in (True, False):
        for trial in (trial for trial in plan.trials if trial.id not in taken):
            rows, name = offered[_key(trial.planned, trial.condition.agent_version)], trial.condition.name
            if name in rows or (rows and not insists_on_name):
                taken[trial.id] = rows.pop(name if name in rows else next(iter(rows)))
    return Reusable(
        run, [(trial, taken[trial.id]) for trial in plan.trials if trial.id in taken and trial.id not in done]
    )


def take_over(reusable: Reusable, run: RunDirectory, redactor: Redactor) -> list[Row]:
    """A verdict comes along if its judge and the case's annotations are unchanged."""
    rows = []
    for trial, old in reusable.pairs:
        for folder in (layout.ARTIFACTS, layout.CASES):
            if (source := reusable.run.path / folder / old.case_id).is_dir():
                trees.remove(target := run.path / folder / trial.id)
                shutil.copytree(source, target, symlinks=True, ignore=_marks_as_whole(str(source)))
        result = old.result().changed(reused_from=reusable.run.manifest.run_id, workspace_path=None)
        verdicts = old.verdicts if old.answers_hash == trial.planned.answers_hash else {}
        row = run.completed(trial.planned, Row.of(trial.planned, result).changed(verdicts=verdicts))
        write_sidecars(run, row, trial.case, redactor)
        write_atomically(f"{run.case_folder(trial.id)}/{layout.RESULT}", result.model_dump_json(indent=2))
        run.append(row)
        rows.append(row)
    return rows


def _key(trial: PlannedTrial, agent_version: str) -> object:
    return trial.task_id, trial.task_hash, trial.variant_hash, trial.trial_index, agent_version


def _is_whole(run: RunDirectory, row: Row) -> bool:
    folder = run.case_folder(row.case_id)
    counts = (sum(1 for _ in trees.files_under(f"{folder}/{path}")) >= count for path, count in row.collected.items())
    return os.path.exists(f"{folder}/{layout.RESULT}") and all(counts)


def _marks_as_whole(top: str) -> Callable[[str, list[str]], list[str]]:
    return lambda folder, _: [layout.RESULT] if folder == top else []
