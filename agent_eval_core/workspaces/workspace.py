"""Fills a new workspace and makes it a git repository."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, RepositoryOpenFlag

from agent_eval_core.workspaces.project_files import ProjectFiles

_AUTHOR = pygit2.Signature("agent-eval", "agent-eval@localhost", 1_700_000_000, 0)
_BRANCH = "refs/heads/main"
_GIT_CONFIG = f"[user]\n\tname = {_AUTHOR.name}\n\temail = {_AUTHOR.email}\n"


def create_workspace(
    path: Path,
    *,
    project: ProjectFiles,
    copied: Mapping[str, str],
    written: Mapping[str, bytes],
    outputs: Iterable[str],
) -> None:
    """The case's files, `copied` and `written`, make the first commit. The project's stay out of git's sight."""
    os.makedirs(path)
    project.copy_to(path)
    for place, source in copied.items():
        (path / place).parent.mkdir(parents=True, exist_ok=True)
        (path / place).unlink(missing_ok=True)
        shutil.copy(source, path / place)
    for place, content in written.items():
        _write(f"{path}/{place}", content)
    for output in outputs:
        folder = os.path.dirname(output) if os.path.splitext(output)[1] else output
        if not os.path.lexists(f"{path}/{folder}"):
            os.makedirs(f"{path}/{folder}")
    _commit(f"{path}/.git", copied, written, untracked=[*project.files, *project.links])


def _commit(git_dir: str, copied: Iterable[str], written: Mapping[str, bytes], untracked: list[str]) -> None:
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
    commit = repository.create_commit(None, _AUTHOR, _AUTHOR, "Start\n", index.write_tree(), [])
    repository.free()
    _write(f"{git_dir}/packed-refs", f"{commit} {_BRANCH}\n".encode())
    _write(f"{git_dir}/config", _GIT_CONFIG.encode())
    if untracked:
        os.mkdir(f"{git_dir}/info")
        _write(f"{git_dir}/info/exclude", os.fsencode("".join(f"/{place}\n" for place in untracked)))


def _write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
