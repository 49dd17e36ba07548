"""Fills a new workspace and makes it a git repository."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

import pygit2
from pygit2.enums import FileMode, RepositoryOpenFlag

from agent_eval_core import trees
from agent_eval_core.workspaces.changes import Changes, Snapshot
from agent_eval_core.workspaces.project_files import ProjectFiles

AUTHOR = pygit2.Signature("agent-eval", "agent-eval@localhost", 1_700_000_000, 0)
_BRANCH = "refs/heads/main"
GIT_CONFIG = f"[user]\n\tname = {AUTHOR.name}\n\temail = {AUTHOR.email}\n"


Files = Sequence[tuple[str, str]]
"""Each file's name under its output path, and where it is."""


class SetupFailed(Exception):
    def __init__(self, stage: Literal["workspace", "overlay"], error: Exception) -> None:
        super().__init__(f"its {stage} could not be set up: {error}")
        self.stage = stage


@dataclass
class Workspace:
    path: Path
    _: KW_ONLY
    project: ProjectFiles
    overlays: ProjectFiles
    copied: Mapping[str, str]
    written: Mapping[str, bytes]
    output_paths: Sequence[str]
    folders: Sequence[str] = ()
    not_edits: Sequence[str] = ()
    _exists: bool = False
    _start: Snapshot | None = None

    def create(self) -> None:
        """Raises SetupFailed."""
        if self._exists:
            return
        stage: Literal["workspace", "overlay"] = "workspace"
        try:
            self._lay_out()
            stage = "overlay"
            self.overlays.copy_to(self.path)
        except (OSError, pygit2.GitError) as error:
            raise SetupFailed(stage, error) from None
        self._exists = True

    def _lay_out(self) -> None:
        """The case's files, `copied` and `written`, make the first commit. The project's stay out of git's sight."""
        os.makedirs(self.path)
        self._fill()
        _commit(f"{self.path}/.git", self.copied, self.written)
        exclude(f"{self.path}/.git", self._brought)

    def _fill(self) -> None:
        path = self.path
        self.project.copy_to(path)
        for place, source in self.copied.items():
            (path / place).parent.mkdir(parents=True, exist_ok=True)
            (path / place).unlink(missing_ok=True)
            shutil.copy(source, path / place)
        for place, content in self.written.items():
            _write(f"{path}/{place}", content)
        for output in (*self.output_paths, *self.folders):
            folder = os.path.dirname(output) if os.path.splitext(output)[1] else output
            if not os.path.lexists(f"{path}/{folder}"):
                os.makedirs(f"{path}/{folder}")

    @property
    def _brought(self) -> list[str]:
        return [*self.project.places, *self.overlays.places]

    def note_start(self) -> None:
        """Whatever differs from now on is the agent's work."""
        self._start = Snapshot(self.path, left_out={*self.not_edits, *self.output_paths}, tracked=self.copied)

    def outputs(self) -> dict[str, Files]:
        return output_files(self.path, self.output_paths)

    def changes(self) -> Changes:
        return self._start.changes() if self._start else Changes([], [])

    def remove(self) -> None:
        trees.remove(self.path)

    def make_whole(self) -> None:
        """It then needs nothing outside itself, and can be kept after the run or copied elsewhere."""


def output_files(workspace: Path, paths: Sequence[str]) -> dict[str, Files]:
    """A single file that lies in another of the paths is listed only there."""
    found: dict[str, Files] = {}
    for path in (path for path in paths if trees.is_direct(workspace, path)):
        if not os.path.isfile(source := f"{workspace}/{path}"):
            found[path] = list(trees.files_under(source))
        elif not any(path.startswith(f"{other}/") for other in paths):
            found[path] = [(os.path.basename(path), source)]
    return found


def _commit(git_dir: str, copied: Iterable[str], written: Mapping[str, bytes]) -> None:
    # The smallest valid repository: `init_repository` alone would cost more than all else in a quick trial.
    for folder in ("", "/objects", "/refs"):
        os.mkdir(git_dir + folder)
    _write(f"{git_dir}/HEAD", f"ref: {_BRANCH}\n".encode())
    repository = pygit2.Repository(git_dir, RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.NO_DOTGIT)
    index = repository.index
    for place in copied:
        if ".git" not in place.split("/"):
            index.add(place)
    for place, content in written.items():
        index.add(pygit2.IndexEntry(place, repository.create_blob(content), FileMode.BLOB))
    index.write()
    commit = repository.create_commit(None, AUTHOR, AUTHOR, "Start\n", index.write_tree(), [])
    repository.free()
    _write(f"{git_dir}/packed-refs", f"{commit} {_BRANCH}\n".encode())
    _write(f"{git_dir}/config", GIT_CONFIG.encode())


def exclude(git_dir: str, untracked: Sequence[str]) -> None:
    if untracked:
        os.mkdir(f"{git_dir}/info")
        _write(f"{git_dir}/info/exclude", os.fsencode("".join(f"/{place}\n" for place in untracked)))


def _write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
