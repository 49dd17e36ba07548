"""Checkouts that are used again and again. Between two trials, whatever differs from the commit is replaced."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.workspaces.git import git, make_git_dir
from agent_eval_core.workspaces.history import Start, copy_history, pack_files
from agent_eval_core.workspaces.source import Source
from agent_eval_core.workspaces.stamps import Stamp, differing, is_folder, scan, stamp_of
from agent_eval_core.workspaces.workspace import GIT_CONFIG

_OWN_CONFIG = "[core]\n\tbare = false\n\tautocrlf = false\n\texcludesFile = /dev/null\n\tattributesFile = /dev/null\n"
_AGENTS_CONFIG = f"{GIT_CONFIG}[core]\n\tautocrlf = false\n"
_AGE_SECONDS = 3600


class Checkouts:
    """Safe to call from several threads. Without a `source` it only has the repository in which patches are made."""

    def __init__(self, source: Source | None, folder: Path) -> None:
        self._source, self._folder = source, folder
        self.git_dir = folder / "git"
        """Ours: nothing that an agent does to its own `.git` is believed."""
        self._starts: dict[str, Start] | None = None
        self._idle: list[Checkout] = []
        self._lock = threading.Lock()
        # One for all files and folders, or a listing would show which of them the last agent edited.
        self._time_ns = (int(time.time()) - _AGE_SECONDS) * 10**9

    def get_ready(self) -> dict[str, Start]:
        with self._lock:
            if self._starts is None:
                trees.remove(self._folder)
                starts = copy_history(self._source, self._folder / "history") if self._source else {}
                stores = [start.stores[-1] for start in starts.values()]
                make_git_dir(self.git_dir, "ref: refs/heads/main", borrows_from=stores, config=_OWN_CONFIG)
                self._starts = starts
            return self._starts

    def lend(self, commit: str, path: Path) -> "Checkout":
        start = self.get_ready()[commit]
        with self._lock:
            self._idle.sort(key=lambda idle: idle.start == start)
            checkout = self._idle.pop() if self._idle else Checkout(self.git_dir, self._folder, self._time_ns)
        checkout.open_at(path, start)
        return checkout

    def take_back(self, checkout: "Checkout") -> None:
        try:
            checkout.put_away()
        except OSError:  # a new one takes its place
            trees.remove(checkout.path)
        else:
            with self._lock:
                self._idle.append(checkout)


class Checkout:
    def __init__(self, git_dir: Path, parent: Path, time_ns: int) -> None:
        self._git_dir, self.time_ns = git_dir, time_ns
        self._home = Path(tempfile.mkdtemp(dir=parent))
        self.path = self._home / "files"
        self.path.mkdir()
        self.start: Start | None = None
        self.stamps: dict[str, Stamp] = {}
        """Of the commit's files and folders."""
        self._own_stamp = stamp_of(os.lstat(self.path))

    def open_at(self, path: Path, start: Start) -> None:
        if start != self.start:
            self._git("read-tree", "--reset", "-u", start.commit)
            now = scan(self.path, lambda *_: True)
            changed = [place for place in differing(self.stamps, now) if place in now]
            self.start, self.stamps = start, now
            self._settle(changed)
            self._git("update-index", "-q", "--refresh")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = self.path.rename(path)
        make_git_dir(
            path / ".git", start.commit, borrows_from=start.stores, shallow=start.shallow, config=_AGENTS_CONFIG
        )
        shutil.copyfile(self._home / "index", path / ".git/index")

    def put_away(self) -> None:
        if stamp_of(os.lstat(self.path)) != self._own_stamp:
            raise OSError("the workspace itself was replaced")
        self.path = self.path.rename(self._home / "files")
        trees.remove(self.path / ".git")
        touched = differing(self.stamps, scan(self.path, lambda place, stamp: self.stamps.get(place) == stamp))
        removed: set[str] = set()
        for place in touched:
            # What stands at a removed folder's place may have been a link to anywhere.
            if os.path.dirname(place) not in removed:
                trees.remove(self.path / place)
            removed.add(place)
        if any(os.path.lexists(self.path / place) for place in (".git", *touched)):
            raise OSError("something could not be removed")
        lost = [place for place in touched if place in self.stamps]
        for place in filter(lambda place: is_folder(self.stamps[place]), lost):
            (self.path / place).mkdir()
        if files := [os.fsencode(place) for place in lost if not is_folder(self.stamps[place])]:
            self._git("checkout-index", "-z", "--stdin", stdin=b"\0".join(files))
        self._settle(lost)

    def stop_borrowing(self) -> None:
        assert self.start
        with suppress(OSError):  # it has stopped already, or the agent left no repository
            (packs := self.path / ".git/objects/pack").mkdir(exist_ok=True)
            for file in pack_files(self.start.stores):
                os.link(file, packs / file.name)
            os.unlink(self.path / ".git/objects/info/alternates")

    def _settle(self, written: Iterable[str]) -> None:
        times = (self.time_ns, self.time_ns)
        for place in written:
            os.utime(path := f"{self.path}/{place}", ns=times, follow_symlinks=False)
            self.stamps[place] = stamp_of(os.lstat(path))
        for place, stamp in self.stamps.items():
            if is_folder(stamp):
                os.utime(f"{self.path}/{place}", ns=times)

    def _git(self, *arguments: str, stdin: bytes = b"") -> None:
        where = ("-C", str(self.path))
        git(self._git_dir, *where, *arguments, stdin=stdin, WORK_TREE=self.path, INDEX_FILE=self._home / "index")
