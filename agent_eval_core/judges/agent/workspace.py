"""What a judging agent finds in its folder."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_eval_core.workspaces.project_files import ProjectFiles

OWN_FOLDER = "output"
VERDICT_FILE = f"{OWN_FOLDER}/score.json"
CONTEXT = ".context"
SET_ASIDE = "_agent"


def places_of(names: Iterable[str], folder: str) -> dict[str, Path]:
    """The trial's stored files by their place. None can pose as the verdict, the context or the judge's settings."""
    return {f"{SET_ASIDE}/{name}" if _is_reserved(name) else name: Path(folder, name) for name in names}


def _is_reserved(name: str) -> bool:
    top = name.partition("/")[0].lower()
    return top in (OWN_FOLDER, SET_ASIDE) or top.startswith(".")


def stage(workspace: Path, work: Mapping[str, Path], project_files: ProjectFiles) -> None:
    (workspace / OWN_FOLDER).mkdir(parents=True)
    project_files.copy_to(workspace)
    for place, source in work.items():
        (workspace / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, workspace / place)
