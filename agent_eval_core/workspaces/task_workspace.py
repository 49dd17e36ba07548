"""A workspace whose changes are recorded as a patch. With `repo`, it is a checkout of the case's commit."""

from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.records import Diff
from agent_eval_core.workspaces.checkouts import Checkout, Checkouts
from agent_eval_core.workspaces.patches import Patcher
from agent_eval_core.workspaces.project_files import make_room
from agent_eval_core.workspaces.workspace import Workspace, exclude


@dataclass(kw_only=True)
class TaskWorkspace(Workspace):
    checkouts: Checkouts
    commit: str | None
    has_hooks: bool
    _checkout: Checkout | None = None
    _patcher: Patcher | None = None

    def _lay_out(self) -> None:
        self.checkouts.get_ready()
        if not self.commit:
            return super()._lay_out()
        self._checkout = self.checkouts.lend(self.commit, self.path)
        for place in (*self.copied, *self.written):
            make_room(self.path, place)
        self._fill()
        return exclude(f"{self.path}/.git", [*self._brought, *self.copied, *self.written])

    def note_start(self) -> None:
        given = [*self._brought, *self.copied, *self.written]
        self._patcher = Patcher(self.checkouts.git_dir, self.path, self._checkout, given, has_run_hooks=self.has_hooks)

    def write_patch(self, patch: Path) -> Diff:
        assert self._patcher
        return self._patcher.write(patch, self.not_edits)

    def is_output(self, place: str) -> bool:
        return any(f"{place}/".startswith(f"{output}/") for output in self.output_paths)

    def remove(self) -> None:
        if self._checkout:
            self.checkouts.take_back(self._checkout)
        else:
            super().remove()

    def make_whole(self) -> None:
        if self._checkout:
            self._checkout.stop_borrowing()
