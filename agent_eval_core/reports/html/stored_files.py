"""The files of one trial, for its place in the page."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from agent_eval_core import trees
from agent_eval_core.config.case_files import INPUT_FILES
from agent_eval_core.reports.html.excerpts import Excerpt, Room, file_excerpt, text_excerpt
from agent_eval_core.reports.html.timeline import timeline
from agent_eval_core.store import layout

_MOST_FILES = 60
_LONGEST_LOG = 16_000
_NAME_SIZE = 40
_LOGS = (layout.CONVERSATION, layout.STDERR, layout.STDOUT)


class StoredFiles:
    """`run` has no symlink in it. The only links that are followed are those that stay inside it, as a batch's do."""

    def __init__(self, run: str, folder: str, room: Room) -> None:
        self._run, self._folder, self._room = run, folder, room
        self._entries = {entry.name: entry for entry in trees.entries(f"{run}/{folder}")}

    @property
    def exist(self) -> bool:
        return bool(self._entries)

    def inputs(self) -> list[Excerpt]:
        return self._texts((*INPUT_FILES, layout.PROMPT))

    def patch(self) -> list[Excerpt]:
        return self._texts((layout.PATCH,))

    def logs(self) -> list[Excerpt]:
        return self._texts(_LOGS, most=_LONGEST_LOG, from_end=True)

    def timeline(self) -> dict[str, Any] | None:
        return timeline(path, self._room) if (path := self._path(layout.EVENTS)) else None

    def outputs(self, paths: Sequence[str], images: Room) -> tuple[list[Excerpt], bool]:
        """And whether there are more."""
        found = dict(islice(self._files_under((*paths, layout.MODIFIED)), _MOST_FILES + 1))
        shown = []
        for name, path in islice(found.items(), _MOST_FILES):
            if self._room.left <= 0:
                break
            self._room.left -= len(name) + _NAME_SIZE
            shown.append({"name": name, **file_excerpt(path, self._room, images)})
        return shown, len(shown) < len(found)

    def _files_under(self, folders: Sequence[str]) -> Iterator[tuple[str, str]]:
        root = f"{self._run}/{self._folder}"
        for folder in folders:
            entry = self._entries.get(folder)
            if entry.is_dir(follow_symlinks=False) if entry else "/" in folder and trees.is_direct(root, folder):
                yield from ((f"{folder}/{name}", path) for name, path in trees.files_under(f"{root}/{folder}"))

    def _texts(self, names: Sequence[str], **how: Any) -> list[Excerpt]:
        paths = ((name, self._path(name)) for name in names if name in self._entries)
        return [{"name": name, **text_excerpt(path, self._room, **how)} for name, path in paths if path]

    def _path(self, name: str) -> str | None:
        entry = self._entries.get(name)
        if not entry or not entry.is_file():
            return None
        path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        return path if path.startswith(f"{self._run}/") else None
