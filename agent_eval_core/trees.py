"""Walking and removing folders that an agent or a user filled."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder's entries by name. A folder that is not there has none."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []


def files_under(folder: str | Path) -> Iterator[tuple[str, str]]:
    """The relative and the full path of each regular file. Symlinks are neither followed nor listed."""
    pending = [("", os.fspath(folder))]
    while pending:
        prefix, current = pending.pop()
        subfolders = []
        for entry in entries(current):
            if entry.is_dir(follow_symlinks=False):
                subfolders.append((f"{prefix}{entry.name}/", entry.path))
            elif entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry.path
        pending += reversed(subfolders)


def is_direct(root: str | Path, relative: str) -> bool:
    """Whether the path exists and no symlink lies between `root` and it."""
    current = os.fspath(root)
    for part in relative.split("/"):
        current = f"{current}/{part}"
        try:
            if stat.S_ISLNK(os.lstat(current).st_mode):
                return False
        except (OSError, ValueError):
            return False
    return True


def remove(path: str | Path) -> None:
    """Removes a tree as far as possible, read-only folders included."""
    try:
        shutil.rmtree(path)
    except FileNotFoundError:
        pass
    except OSError:
        with suppress(OSError):
            if os.path.islink(path) or not os.path.isdir(path):
                os.unlink(path)
                return
            os.chmod(path, stat.S_IRWXU)
            for entry in entries(path):
                remove(entry.path)
            os.rmdir(path)
