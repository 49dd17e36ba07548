"""Keeps a copy of the cases' annotations in the run, so that it can be judged again anywhere."""

import os
from collections.abc import Iterable
from pathlib import Path

from agent_eval_core.config.case_files import ANNOTATION_FILES
from agent_eval_core.config.dataset import Case
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout


def save_answers(run: Path, cases: Iterable[Case], redactor: Redactor, *, replacing: bool) -> None:
    for case in cases:
        for name in ANNOTATION_FILES if replacing else ():
            (run / layout.DATASET / case.id / name).unlink(missing_ok=True)
        for source in case.judged_with:
            copy = f"{run}/{layout.DATASET}{str(source).removeprefix(str(case.folder.parent))}"
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            redactor.copy(source, f"{copy}.part" if replacing else copy)
            if replacing:
                os.replace(f"{copy}.part", copy)
