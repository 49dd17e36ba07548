"""A version of the files being edited, and the patch between two."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from agent_eval_core.workspaces.git import git


class File(NamedTuple):
    content: bytes
    is_executable: bool


Version = Mapping[str, File]
"""By path under the target's folder."""


def read_version(folder: Path, names: Iterable[str]) -> Version:
    paths = ((name, folder / name) for name in names)
    return {name: File(path.read_bytes(), os.access(path, os.X_OK)) for name, path in paths if path.is_file()}


def write_version(folder: Path, version: Version) -> None:
    for name, file in version.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        if file.is_executable != os.access(path, os.X_OK):
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2 if file.is_executable else mode & ~0o111)


def changed_names(old: Version, new: Version) -> list[str]:
    return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))


def patch_between(old: Version, new: Version, prefix: Path = Path()) -> bytes:
    with tempfile.TemporaryDirectory(prefix="agent-eval-patch-") as folder:
        repository = pygit2.init_repository(folder, bare=True)
        sides = [_tree(repository, version, prefix) for version in (old, new)]
        return git(Path(folder), "diff-tree", "-r", "--no-renames", "--binary", *sides)


def _tree(repository: pygit2.Repository, version: Version, prefix: Path) -> str:
    index = pygit2.Index()
    for name, file in version.items():
        mode = FileMode.BLOB_EXECUTABLE if file.is_executable else FileMode.BLOB
        index.add(pygit2.IndexEntry(str(prefix / name), repository.create_blob(file.content), mode))
    return str(index.write_tree(repository))
