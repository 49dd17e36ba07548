"""Tells what was touched in a large folder without reading any file."""

import os
import stat
from collections.abc import Callable, Mapping
from pathlib import Path

Stamp = tuple[int, int, int, int, int]
"""Mode and inode; and for anything but a folder, size, mtime and ctime. No program can set the last."""
Stamps = Mapping[str, Stamp]
Enters = Callable[[str, Stamp], bool]


def stamp_of(found: os.stat_result) -> Stamp:
    if stat.S_ISDIR(mode := found.st_mode):
        return mode, found.st_ino, 0, 0, 0
    return mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def is_folder(stamp: Stamp) -> bool:
    return stat.S_ISDIR(stamp[0])


def scan(root: Path, enters: Enters, under: str = "") -> dict[str, Stamp]:
    """Everything but git's data, by its place. A folder's content is listed only if it `enters` the folder."""
    stamps, pending = {}, [under and f"{under}/"]
    for prefix in pending:
        folder = os.open(f"{root}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)  # saves looking up each whole path
        try:
            for name in os.listdir(folder):
                stamps[prefix + name] = stamp = stamp_of(os.lstat(name, dir_fd=folder))
                if is_folder(stamp) and name != ".git" and enters(prefix + name, stamp):
                    pending.append(f"{prefix}{name}/")
        finally:
            os.close(folder)
    stamps.pop(".git", None)
    return stamps


def rescan(root: Path, enters: Enters, before: Stamps, folders_time_ns: int) -> dict[str, Stamp]:
    """The same as `scan`, if files were only added, removed or replaced: each of those changes its folder's time."""
    folders = {place for place, stamp in before.items() if is_folder(stamp)}
    changed = {"", *(place for place in folders if _time_of(f"{root}/{place}") != folders_time_ns)}
    stamps = {place: stamp for place, stamp in before.items() if place.rpartition("/")[0] not in changed}
    for place in sorted(changed):
        if not place or (place in stamps and is_folder(stamps[place])):
            stamps |= scan(root, lambda inner, stamp: inner not in folders and enters(inner, stamp), place)
    return stamps


def _time_of(path: str) -> int | None:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return None


def differing(before: Stamps, after: Stamps) -> list[str]:
    """Outermost first."""
    return sorted([*(place for place, stamp in after.items() if before.get(place) != stamp), *before.keys() - after])
