"""One use of a workspace: a single trial, or in batch mode all the cases of one condition and repetition."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agent_eval_core.conditions import Condition
from agent_eval_core.config import documents
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.plan import Plan, Trial, batch_entries
from agent_eval_core.store import layout
from agent_eval_core.workspaces.checkouts import Checkouts
from agent_eval_core.workspaces.project_files import ProjectFiles
from agent_eval_core.workspaces.repository import Repository
from agent_eval_core.workspaces.scratch import Scratch
from agent_eval_core.workspaces.task_workspace import TaskWorkspace
from agent_eval_core.workspaces.workspace import Workspace

_NEVER_EDITS = (
    ".claude",
    ".work",
    "subagents",
    "hooks",
    layout.STDOUT,
    layout.STDERR,
    layout.RESULT,
    *layout.BATCH_FILES,
)


class Files(NamedTuple):
    """A condition's."""

    project: ProjectFiles
    overlays: ProjectFiles


@dataclass(frozen=True, kw_only=True)
class Sitting:
    trials: Sequence[Trial]
    is_batch: bool
    path: Path
    """Of the workspace. It does not name the condition, which the agent must not know."""

    @property
    def condition(self) -> Condition:
        return self.trials[0].condition

    @property
    def subject(self) -> str:
        """What it has in common with the other conditions and repetitions."""
        return "batch" if self.is_batch else self.trials[0].case.label

    def input(self) -> Any:
        cases = [trial.case for trial in self.trials]
        return batch_entries(cases) if self.is_batch else self.condition.input_of(cases[0])

    def input_files(self) -> dict[str, bytes]:
        if not self.is_batch:
            return self.condition.input_file_of(self.trials[0].case)
        order = [{"case_id": trial.case.id, "entry_count": len(batch_entries([trial.case]))} for trial in self.trials]
        return {
            name: documents.dump(data, name)
            for name, data in zip(layout.BATCH_FILES, (self.input(), order), strict=True)
        }

    def workspace(self, config: EvalConfig, files: Files, checkouts: Checkouts) -> Workspace | Repository:
        if self.condition.setup.in_repository:
            return Repository(self.path, config.output_paths)
        agents, trial = [step.agent for step in self.condition.steps], self.trials[0]
        own_paths, commit = [path for agent in agents for path in agent.own_paths], trial.planned.repo_commit
        common: dict[str, Any] = {
            "project": files.project,
            "overlays": files.overlays,
            "copied": {} if self.is_batch else trial.case.workspace_files,
            "written": {} if commit and trial.case.is_listed else self.input_files(),
            "output_paths": config.output_paths,
            "folders": [folder for agent in agents for folder in agent.output_dirs],
        }
        if trial.case.task:
            has_hooks = bool(config.hooks.before_all or config.hooks.before_each)
            return TaskWorkspace(
                self.path, **common, not_edits=own_paths, checkouts=checkouts, commit=commit, has_hooks=has_hooks
            )
        return Workspace(self.path, **common, not_edits=[*_NEVER_EDITS, *own_paths])


def sittings_of(plan: Plan, trials: Sequence[Trial], scratch: Scratch) -> list[Sitting]:
    is_batch = plan.suite.config.execution.mode == "batch"
    groups: dict[object, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[(trial.condition.name, trial.planned.trial_index) if is_batch else trial.id].append(trial)
    sittings, seen = [], Counter[str]()
    for group in groups.values():
        subject, setup = "batch" if is_batch else group[0].case.label, group[0].condition.setup
        seen[subject] += 1
        path = setup.project_root if setup.in_repository else scratch.workspace(subject, seen[subject])
        sittings.append(Sitting(trials=group, is_batch=is_batch, path=path))
    return sittings
