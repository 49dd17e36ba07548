"""The user's own project as the workspace. Nothing is put into it, and any change to it is noticed."""

from collections.abc import Sequence
from pathlib import Path

import pygit2

from agent_eval_core.errors import UsageError
from agent_eval_core.trees import stamp
from agent_eval_core.workspaces.changes import Changes
from agent_eval_core.workspaces.workspace import Files, output_files


def open_repository(project_root: Path) -> pygit2.Repository:
    if not (found := pygit2.discover_repository(project_root)):
        raise UsageError("repo needs the project to be in a git repository")
    return pygit2.Repository(found)


class Repository:
    def __init__(self, path: Path, outputs: Sequence[str]) -> None:
        self.path, self._outputs = path, outputs
        self._state: dict[str, object] = {}
        self._older_outputs: dict[str, object] = {}

    def create(self) -> None:
        pass

    def note_start(self) -> None:
        self._state = self._current_state()
        found = output_files(self.path, self._outputs).values()
        self._older_outputs = {source: stamp(source) for files in found for _, source in files}

    def outputs(self) -> dict[str, Files]:
        """What was there before the trial is not the agent's work."""
        return {
            path: [(name, source) for name, source in files if self._older_outputs.get(source) != stamp(source)]
            for path, files in output_files(self.path, self._outputs).items()
        }

    def changes(self) -> Changes:
        return Changes(sorted({name for name, _ in self._state.items() ^ self._current_state().items()}), [])

    def _current_state(self) -> dict[str, object]:
        """The status alone would miss a further edit to a file that was already modified."""
        repository = open_repository(self.path)
        dirty = {name: (status, stamp(repository.workdir + name)) for name, status in repository.status().items()}
        return {**dirty, "HEAD": None if repository.head_is_unborn else (repository.head.name, repository.head.target)}
