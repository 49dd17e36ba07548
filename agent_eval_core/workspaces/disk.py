"""Notices a full disk. An agent whose writes fail may exit 0 all the same, and what it left is then not its work."""

import math
import os
import time
from pathlib import Path

_LEAST_BYTES = 2**20
"""A file system can refuse a write with a few blocks still free."""


class DiskWatch:
    """All trials share one, since the trial that filled the disk may have been cleared away before another ends."""

    def __init__(self) -> None:
        self._seen_at, self._fault = -math.inf, ""

    def fault_since(self, moment: float, *folders: Path) -> str | None:
        """`moment` is on the monotonic clock."""
        for folder in filter(_is_full, folders):
            self._fault = f"the disk of {folder} was full; make room, then go on with --resume"
            self._seen_at = time.monotonic()
        return self._fault if self._seen_at >= moment else None


def _is_full(folder: Path) -> bool:
    """A total of 0 means that the file system has no such limit."""
    try:
        disk = os.statvfs(folder)
    except FileNotFoundError:  # an agent can remove any folder
        return False
    has_no_room = disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_BYTES
    return bool(has_no_room or (disk.f_files and not disk.f_favail))
