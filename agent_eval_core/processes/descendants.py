"""Finds and ends everything that this process started, however it detached itself."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_PR_SET_CHILD_SUBREAPER = 36
_MARK_VARIABLE = "AGENT_EVAL_WARDEN"


class Descendants:
    """On Linux orphans are handed to this process. Elsewhere they are known by a mark in their environment."""

    def __init__(self, adopts_orphans: bool = sys.platform == "linux") -> None:
        self._adopts_orphans = adopts_orphans
        self.mark = {_MARK_VARIABLE: str(os.getpid())}
        if adopts_orphans:
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def alive(self) -> set["Process"]:
        if not _reap_children() and self._adopts_orphans:
            return set()
        import psutil

        found = set(psutil.Process().children(recursive=True))
        if not self._adopts_orphans:
            for process in psutil.process_iter(["environ"], ad_value={}):
                if self.mark.items() <= (process.info["environ"] or {}).items():
                    found.add(process)
        return found

    def kill(self, spared: set["Process"]) -> None:
        """Kills all but `spared` and their children. It looks again after each round, since one may have forked."""
        spared = set(spared)
        while victims := self.alive() - spared:
            import psutil

            for process in victims:
                with suppress(psutil.NoSuchProcess):
                    try:
                        if spared.intersection(process.parents()):
                            spared.add(process)
                        else:
                            process.kill()
                    except psutil.AccessDenied:
                        spared.add(process)


def _reap_children() -> bool:
    """Collects the children that have ended, and says whether any are left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
