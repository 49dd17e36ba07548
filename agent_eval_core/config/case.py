"""One case of a dataset, with what the agent may see kept apart from the answers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core.config.documents import plain
from agent_eval_core.config.tasks import Task
from agent_eval_core.hashing import hash_value


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    label: str
    """The id as it stands in the names of trials and workspaces."""
    folder: Path
    is_listed: bool = False
    """It is an entry of a file in `folder`, and has no files of its own."""
    input_name: str | None
    input_content: bytes
    input: Any
    """Parsed, with numbers and booleans that print as they were written."""
    annotations_as_written: dict[str, Any]
    task: Task | None = None
    """With one, the agent's patch is recorded and checked."""
    workspace_files: dict[str, str]
    """The source of each further file that the agent gets, by its place in the workspace."""
    judged_with: tuple[Path, ...]
    """The annotations file and the files that it names."""
    answer_key: tuple[Path, ...]
    """Those and the references, less what the config hands to the agent."""
    input_hash: str
    """Of all that the agent gets, and of the task."""
    answers_hash: str

    @property
    def fields(self) -> dict[str, Any]:
        return self.input if isinstance(self.input, dict) else {}

    @cached_property
    def annotations(self) -> dict[str, Any]:
        annotations: dict[str, Any] = plain(self.annotations_as_written)
        return annotations

    def hash_at(self, commit: str | None) -> str:
        return hash_value([self.input_hash, commit]) if commit else self.input_hash
