"""Walking and removing folders that an agent or a user filled."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_eval_core.errors import UsageError

MAX_UNPACKED_BYTES = 2**35
MAX_UNPACKED_FILES = 1_000_000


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


def extract(archive: str | Path, folder: str | Path) -> None:
    """No name or link in the archive can lead out of the folder."""
    import tarfile
    import zlib

    try:
        with tarfile.open(archive) as tar:
            size = 0
            for count, entry in enumerate(tar, 1):
                if (size := size + entry.size) > MAX_UNPACKED_BYTES or count > MAX_UNPACKED_FILES:
                    limit = f"{MAX_UNPACKED_BYTES >> 30} GB or {MAX_UNPACKED_FILES:,} files"
                    raise ValueError(f"it holds more than the limit of {limit}")
                tar.extract(entry, folder, filter="data")
    except (
        tarfile.TarError,
        zlib.error,
        EOFError,
        OSError,
        KeyError,
        ValueError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise UsageError(f"the archive cannot be unpacked: {error}") from None


def tail(path: Path, size: int) -> str:
    with open(path, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
        return file.read().decode(errors="replace")


def stamp(path: str) -> tuple[int, int, int] | None:
    """It changes when the file is written."""
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_ino, found.st_ctime_ns, found.st_size


def remove(path: str | Path) -> None:
    """Removes a file or a tree as far as possible."""
    with suppress(OSError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            empty(path)
            os.rmdir(path)
        else:
            os.unlink(path)


def empty(folder: str | Path) -> None:
    """Unlike `shutil.rmtree`, it gets through read-only folders and any depth."""
    folders = [os.fspath(folder)]
    for current in folders:
        with suppress(OSError):
            try:
                folders += _unlink_files(current)
            except PermissionError:
                os.chmod(current, stat.S_IRWXU)
                folders += _unlink_files(current)
    for current in reversed(folders[1:]):
        with suppress(OSError):
            os.rmdir(current)


def _unlink_files(folder: str) -> list[str]:
    """Returns the subfolders."""
    subfolders = []
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            subfolders.append(entry.path)
        else:
            os.unlink(entry.path)
    if subfolders and not os.access(folder, os.W_OK):
        raise PermissionError(folder)
    return subfolders
