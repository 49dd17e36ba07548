"""Tells what was touched in a large folder without reading any file."""

import os
import stat
from collections.abc import Callable, Mapping
from pathlib import Path

Stamp = tuple[int, int, int, int, int]
"""Mode and inode; and for anything but a folder, size, mtime and ctime. No program can set the last."""
Stamps = Mapping[str, Stamp]


def stamp_of(found: os.stat_result) -> Stamp:
    if stat.S_ISDIR(mode := found.st_mode):
        return mode, found.st_ino, 0, 0, 0
    return mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def is_folder(stamp: Stamp) -> bool:
    return stat.S_ISDIR(stamp[0])


def scan(root: Path, enters: Callable[[str, Stamp], bool]) -> dict[str, Stamp]:
    """Everything but git's data, by its place. A folder's content is listed only if it `enters` the folder."""
    stamps, pending = {}, [""]
    for prefix in pending:
        with os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                if (place := prefix + entry.name) != ".git":
                    stamps[place] = stamp = stamp_of(entry.stat(follow_symlinks=False))
                    if stat.S_ISDIR(stamp[0]) and entry.name != ".git" and enters(place, stamp):
                        pending.append(f"{place}/")
    return stamps


def differing(before: Stamps, after: Stamps) -> list[str]:
    """Outermost first."""
    return sorted([*(place for place, stamp in after.items() if before.get(place) != stamp), *before.keys() - after])
