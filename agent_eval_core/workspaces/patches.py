"""The agent's work as a git patch. Its own commits, resets and settings have no part in it."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, RepositoryOpenFlag

from agent_eval_core.records import Diff
from agent_eval_core.workspaces.checkouts import Checkout
from agent_eval_core.workspaces.git import GitFailed, git
from agent_eval_core.workspaces.stamps import Enters, Stamp, Stamps, differing, is_folder, rescan, scan

_Blob = tuple[pygit2.Oid, int]
_DIFF = ("-c", "core.bigFileThreshold=16m", "-c", "core.quotePath=false", "diff-tree", "-r", "--no-renames")


class Patcher:
    """Made when the workspace is ready for the agent. It reads only the files that are not as the commit has them."""

    def __init__(
        self, git_dir: Path, root: Path, checkout: Checkout | None, given: Iterable[str], *, has_run_hooks: bool
    ) -> None:
        """The `given` files count even if a .gitignore names them."""
        self._git_dir, self._root = git_dir, root
        self._commit = checkout.start.commit if checkout and checkout.start else None
        self._pristine = self._stamps = checkout.stamps if checkout else {}
        self._known = {"/".join(parts[:end]) for parts in (each.split("/") for each in given) for end in _ends(parts)}
        # A hook may write into a file, which only a look at every file finds.
        lister = (
            partial(rescan, before=checkout.stamps, folders_time_ns=checkout.time_ns)
            if checkout and not has_run_hooks
            else scan
        )
        with closing(self._open()) as repository:
            self._stamps, touched = self._look(repository, lister)
            self._at_start = self._blobs(repository, touched, self._stamps)

    def write(self, patch: Path, not_edits: Sequence[str]) -> Diff:
        """New files under `not_edits` are the agent's runtime's own."""
        if self._root.is_symlink():
            raise OSError("the workspace was replaced by a link")
        own = tuple(f"{place}/" for place in not_edits)
        with closing(self._open()) as repository:
            now, touched = self._look(repository, scan)
            touched = [place for place in touched if place in self._stamps or not f"{place}/".startswith(own)]
            sides = (self._before(repository, touched), self._blobs(repository, touched, now))
            old, new = (repository.tree_of(side) for side in sides)
        patch.touch()
        if old == new:
            return Diff()
        git(self._git_dir, *_DIFF, "--patch", f"--output={patch}", old, new)
        lines = [line.split(b"\t", 2) for line in git(self._git_dir, *_DIFF, "--numstat", "-z", old, new).split(b"\0")]
        insertions, deletions = (sum(int(line[side]) for line in lines[:-1] if line[side] != b"-") for side in (0, 1))
        return Diff(
            touched_paths=[os.fsdecode(line[2]) for line in lines[:-1]], insertions=insertions, deletions=deletions
        )

    def _open(self) -> "_Repository":
        repository = _Repository(self._git_dir, RepositoryOpenFlag.NO_SEARCH)
        repository.workdir = str(self._root)
        return repository

    def _look(
        self, repository: "_Repository", lister: Callable[[Path, Enters], dict[str, Stamp]]
    ) -> tuple[dict[str, Stamp], list[str]]:
        def counts(place: str, stamp: Stamp) -> bool:
            is_known = place in self._stamps or place in self._known
            return is_known or not repository.path_is_ignored(f"{place}/" if is_folder(stamp) else place)

        now = lister(self._root, counts)
        touched = differing(self._stamps, now)
        for place in touched:
            if place in now and (os.path.basename(place) == ".git" or not counts(place, now[place])):
                del now[place]
        return now, [place for place in touched if place in now or place in self._stamps]

    def _before(self, repository: "_Repository", places: list[str]) -> dict[str, _Blob | None]:
        tree = repository[self._commit].peel(pygit2.Tree) if self._commit else None
        blobs = {place: self._at_start[place] for place in places if place in self._at_start}
        for place in places:
            if tree and place not in blobs and place in self._pristine and not is_folder(self._pristine[place]):
                blobs[place] = tree[place].id, tree[place].filemode or FileMode.BLOB
        return blobs

    def _blobs(self, repository: "_Repository", places: list[str], stamps: Stamps) -> dict[str, _Blob | None]:
        modes = {place: _git_mode(stamps[place][0]) if place in stamps else None for place in places}
        try:
            return {
                place: (repository.create_blob_fromworkdir(place), mode) if mode else None
                for place, mode in modes.items()
            }
        except pygit2.GitError as error:
            raise GitFailed(str(error)) from None


class _Repository(pygit2.Repository):
    def close(self) -> None:
        self.free()

    def tree_of(self, blobs: Mapping[str, _Blob | None]) -> str:
        index = pygit2.Index()
        for place, blob in blobs.items():
            if blob:
                index.add(pygit2.IndexEntry(place, blob[0], FileMode(blob[1])))
        return str(index.write_tree(self))


def _ends(parts: list[str]) -> range:
    return range(1, len(parts) + 1)


def _git_mode(mode: int) -> int | None:
    """None for what git does not store: a folder, a pipe, a socket."""
    if stat.S_ISREG(mode):
        return FileMode.BLOB_EXECUTABLE if mode & stat.S_IXUSR else FileMode.BLOB
    return FileMode.LINK if stat.S_ISLNK(mode) else None
