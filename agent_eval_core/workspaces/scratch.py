"""A run's private temporary folder, outside the project."""

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agent_eval_core import trees

_PREFIX = "agent-eval-"


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.harness = root / ".harness"
        """Logs on their way to the run directory, and the copy of the project's files."""

    @classmethod
    def create(cls) -> "Scratch":
        scratch = cls(Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve())
        scratch.harness.mkdir()
        return scratch

    @classmethod
    def left_at(cls, root: str) -> "Scratch | None":
        """The folder of an earlier process, if that is really what `root` names."""
        scratch = cls(Path(root))
        return scratch if scratch.root.name.startswith(_PREFIX) and scratch.harness.is_dir() else None

    def workspace(self, case_id: str, ordinal: int) -> Path:
        """The path names the case but not the condition, which the agent must not know."""
        return self.root / (f"cases-{ordinal}" if ordinal > 1 else "cases") / case_id

    def clear(self, kept: Collection[str]) -> None:
        """Removes all but the `kept` workspaces."""
        for group in trees.entries(self.root):
            if any(path.startswith(f"{group.path}/") for path in kept):
                for workspace in trees.entries(group.path):
                    if workspace.path not in kept:
                        trees.remove(workspace.path)
            elif group.path not in kept:
                trees.remove(group.path)
        with suppress(OSError):
            os.rmdir(self.root)
