"""Finds what earlier work left in a run's way, and clears it when asked to."""

import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pygit2

from agent_eval_core import trees
from agent_eval_core.baseline.find import locate_baseline
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.store import layout
from agent_eval_core.store.location import run_path
from agent_eval_core.store.run_directory import RunDirectory


@dataclass(frozen=True, kw_only=True)
class Preflight:
    stale_files: list[Path]
    taken_run: Path | None
    missing_baseline: str | None
    """The message, with the nearest run ids."""

    @property
    def status(self) -> Literal["CLEAN", "DIRTY", "MISSING_BASELINE"]:
        return "MISSING_BASELINE" if self.missing_baseline else "DIRTY" if self.in_the_way else "CLEAN"

    @property
    def in_the_way(self) -> list[Path]:
        return [*self.stale_files, *([self.taken_run] if self.taken_run else [])]


def preflight(file: ConfigFile, run_id: str | None, baseline: str | None) -> Preflight:
    path = run_path(file.runs_folder, run_id) if run_id else None
    try:
        missing = None
        if baseline:
            locate_baseline(baseline, file)
    except UsageError as error:
        missing = str(error)
    taken = path if path and (trees.entries(path) or path.is_file()) else None
    return Preflight(stale_files=stale_files(file.project_root), taken_run=taken, missing_baseline=missing)


def stale_files(project_root: Path) -> list[Path]:
    """What git tracks is part of the project, and no leftover."""
    folder = project_root / "tmp"
    found = [] if folder.is_symlink() else [Path(path) for _, path in trees.files_under(folder)]
    tracked = _tracked_under(folder) if found else set()
    return [path for path in found if path not in tracked]


def clean(paths: list[Path], caller: Caller, *, is_forced: bool) -> None:
    for folder in filter(Path.is_dir, paths):
        if tracked := _tracked_under(folder):
            raise UsageError(f"--clean deletes no file that git tracks, such as {short_path(min(tracked))}")
    if paths and not caller.agrees_to_delete(paths, is_forced=is_forced):
        raise UsageError("nothing was deleted; add --force to delete without being asked")
    for path in paths:
        with RunDirectory(path).locked() if (path / layout.MANIFEST).is_file() else nullcontext():
            trees.remove(path)


def _tracked_under(folder: Path) -> set[Path]:
    found = pygit2.discover_repository(folder)
    if not found or not (repository := pygit2.Repository(found)).workdir:
        return set()
    prefix = f"{os.path.relpath(folder.resolve(), Path(repository.workdir).resolve())}/"
    return {folder / entry.path.removeprefix(prefix) for entry in repository.index if entry.path.startswith(prefix)}


def git_commit(project_root: Path) -> str | None:
    with suppress(pygit2.GitError):
        if found := pygit2.discover_repository(project_root):
            return str(pygit2.Repository(found).head.target)
    return None
