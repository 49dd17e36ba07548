"""Keeps a copy of the cases' inputs and annotations in the run, so that it can be judged again anywhere."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agent_eval_core.config import documents
from agent_eval_core.config.case import Case
from agent_eval_core.config.case_files import ANNOTATION_FILES, INPUT_FILES
from agent_eval_core.errors import UsageError
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import write_atomically


def save_answers(run: Path, cases: Iterable[Case], redactor: Redactor, *, replacing: bool) -> None:
    for case in cases:
        if case.is_listed:
            os.makedirs(folder := run / layout.DATASET / case.id, exist_ok=True)
            for name, data in ((INPUT_FILES[0], case.input), (ANNOTATION_FILES[0], case.annotations_as_written)):
                write_atomically(f"{folder}/{name}", documents.dump(redactor.value(data), name).decode())
            continue
        for name in ANNOTATION_FILES if replacing else ():
            (run / layout.DATASET / case.id / name).unlink(missing_ok=True)
        for source in (*case.judged_with, *([case.folder / case.input_name] if case.input_name else ())):
            copy = f"{run}/{layout.DATASET}{str(source).removeprefix(str(case.folder.parent))}"
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            redactor.copy(source, f"{copy}.part" if replacing else copy)
            if replacing:
                os.replace(f"{copy}.part", copy)


def stored_input(run: Path, case_id: str) -> Any:
    """As the dataset had it, without what a condition put over it."""
    for path in (run / layout.DATASET / case_id / name for name in INPUT_FILES):
        if path.exists():
            try:
                return documents.plain(documents.load(path, as_written=True)) or {}
            except UsageError:  # a marker in place of a secret need not be valid YAML
                return path.read_text(errors="replace")
    return {}
