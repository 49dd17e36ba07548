"""`--gold`: makes a run's outputs the references of their cases."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.errors import Problems
from agent_eval_core.plan import Plan
from agent_eval_core.records import Outcome, Row
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory

REFERENCE = "reference"


def check_references(plan: Plan, problems: Problems) -> None:
    for case in plan.suite.cases:
        if (case.folder / REFERENCE).is_file():
            problems.error(None, f"--gold saves into the folder {REFERENCE}/, but a file has that name", case.id)


def save_references(plan: Plan, run: RunDirectory, rows: Sequence[Row]) -> list[str]:
    """Takes each case's first completed trial that left any files. Returns those cases.

    A reference is replaced only where the trial has something to put in its place.
    """
    folders = {case.id: case.folder / REFERENCE for case in plan.suite.cases}
    saved: dict[str, None] = {}
    for row in rows:
        if row.outcome is Outcome.COMPLETED and row.collected and row.task_id not in saved:
            for path in dict.fromkeys((*row.collected, layout.MODIFIED)):
                _replace(folders[row.task_id] / path, Path(run.case_folder(row.case_id), path))
            saved[row.task_id] = None
    return list(saved)


def _replace(reference: Path, stored: Path) -> None:
    trees.remove(reference)
    if stored.suffix and [entry.name for entry in trees.entries(stored)] == [stored.name]:
        reference.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(stored / stored.name, reference)
    elif stored.is_dir():
        shutil.copytree(stored, reference, dirs_exist_ok=True)
