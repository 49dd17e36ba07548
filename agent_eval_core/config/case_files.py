"""What the files in a case's folder are called."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

INPUT_FILES = ("input.yaml", "input.yml", "input.json")
ANNOTATION_FILES = ("annotations.yaml", "annotations.yml", "annotations.json")
_REFERENCE_STEMS = ("reference", "references", "expected", "gold")


def is_reference(name: str) -> bool:
    return name.replace("_", ".").replace("-", ".").partition(".")[0].lower() in _REFERENCE_STEMS


def files_named_by(annotations: Mapping[str, Any], case_folder: Path, dataset: Path) -> dict[str, Path]:
    """The top-level annotations whose value is the name of a file inside the dataset."""
    named = {}
    for key, value in annotations.items():
        if isinstance(value, str) and os.path.isfile(path := os.path.normpath(os.path.join(case_folder, value))):
            real = Path(path).resolve()
            if Path(path).is_relative_to(dataset) and any(
                map(real.is_relative_to, (dataset.resolve(), case_folder.resolve()))
            ):
                named[key] = Path(path)
    return named
