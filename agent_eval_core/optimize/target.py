"""The skill or context file to edit. It must be something that the agent gets a copy of."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_eval_core import ablation
from agent_eval_core.agents.skills import Skill
from agent_eval_core.conditions import Condition
from agent_eval_core.config.schema import SharedFile
from agent_eval_core.errors import UsageError, reading_files, short_path
from agent_eval_core.optimize.versions import Version, changed_names, read_version, write_version
from agent_eval_core.plan import Plan
from agent_eval_core.text import some
from agent_eval_core.workspaces.git import GitFailed, ask_users_git
from agent_eval_core.workspaces.project_files import ProjectFiles, nearest_existing

_FREE_FRONT_MATTER = ("description", "when_to_use", "argument-hint")


@dataclass(frozen=True, kw_only=True)
class Target:
    path: Path
    folder: Path
    """The path itself, or a file's parent."""
    original: Version
    """Without the eval's own files."""
    private: frozenset[Path]
    condition: Condition

    @cached_property
    def patch_root(self) -> Path:
        """Inside a repository, `git apply` reads a patch's paths from its top."""
        try:
            return Path(os.fsdecode(ask_users_git(self.folder, "rev-parse", "--show-toplevel")).rstrip("\n")).resolve()
        except GitFailed:
            return Path(os.path.commonpath([self.condition.setup.project_root, self.folder]))

    def edits(self, version: Version, copy: Path) -> dict[Path, Path | None]:
        """Every file is named, so that what the user edits meanwhile reaches no run."""
        write_version(copy, version)
        return {self.folder / name: copy / name if name in version else None for name in {*self.original, *version}}

    def faults(self, version: Version, copy: Path) -> Iterator[str]:
        """Why an edited version, which lies in `copy`, cannot be tried."""
        known = {parent for name in self.original for parent in (self.folder / name).parents}
        for name in changed_names(self.original, version):
            path = self.folder / name
            if name not in self.original:
                is_ours = self.path == self.folder and self.private.isdisjoint((path, *path.parents))
                if not is_ours or os.path.lexists(path) or nearest_existing(path) not in known:
                    yield f"it added {name}, which is not the editor's to write"
            elif name not in version:
                if path == self.path or path.name == "SKILL.md":
                    yield f"it deleted {name}"
            elif path.name == "SKILL.md" and _powers(Skill(path.parent)) != _powers(Skill((copy / name).parent)):
                yield f"it changed the name, the settings or the inline commands of {name}"

    def apply(self, version: Version) -> None:
        """Raises UsageError, and writes nothing, if the user's files are no longer those that were copied."""
        if moved := changed_names(self.original, read_version(self.folder, {*self.original, *version})):
            raise UsageError(f"--apply changed nothing, because {some(moved)} changed meanwhile")
        names = changed_names(self.original, version)
        write_version(self.folder, {name: version[name] for name in names if name in version})
        for name in self.original.keys() - version.keys():
            (self.folder / name).unlink()


def find_target(plan: Plan, given: Path | None) -> Target:
    if plan.in_repository:
        raise UsageError("with workspace_mode: repo the agent reads the project itself, so it cannot be given a copy")
    path = given.resolve() if given else _usual_target(plan)
    name, private = short_path(path), private_paths(plan)
    if not path.exists():
        raise UsageError(f"--target: {name} does not exist")
    if not private.isdisjoint((path, *path.parents)):
        raise UsageError(f"{name} belongs to the eval's config, cases or judges, which optimize never edits")
    condition, folder = _condition_with(path, plan), path if path.is_dir() else path.parent
    sources = (source for source in _given(condition).files.values() if source.is_relative_to(path))
    names = {str(each.relative_to(folder)) for each in sources if private.isdisjoint((each, *each.parents))}
    for agent in (step.agent for step in condition.steps):
        if read := next((each for each in agent.sources() if each.resolve().is_relative_to(path)), None):
            raise UsageError(f"the agent's command names the project's own {short_path(read)}, and would get no copy")
    places = {place for place, source in _given(condition).files.items() if source.is_relative_to(path)}
    if places == {"CLAUDE.md"} and all(step.agent.name == "codex" for step in condition.steps):
        raise UsageError("Codex does not read CLAUDE.md; give it the file as an overlay whose target is AGENTS.md")
    with reading_files():
        original = read_version(folder, sorted(names))
    return Target(path=path, folder=folder, original=original, private=private, condition=condition)


def private_paths(plan: Plan) -> frozenset[Path]:
    """The config, the judges, the stored runs, and all that belongs to a case."""
    keys = [path for case in plan.suite.cases for path in case.answer_key]
    inputs = [Path(path) for case in plan.suite.cases for path in case.workspace_files.values()]
    return frozenset(path.resolve() for path in (*plan.suite.answers, *keys, *inputs))


def _given(condition: Condition) -> ProjectFiles:
    return condition.project_files.under(condition.overlays)


def _condition_with(path: Path, plan: Plan) -> Condition:
    found = [each for each in plan.conditions if any(file.is_relative_to(path) for file in _given(each).files.values())]
    if not found:
        raise UsageError(
            f"the agent's workspace gets no copy of {short_path(path)}, so an edit could not reach it; "
            "give it as a variant's overlay or in dataset.workspace.files"
        )
    if len(found) > 1:
        raise UsageError(
            f"optimize needs one condition, and {some([each.name or '' for each in found])} all get "
            f"{short_path(path)}; choose with --variant, --agent, --model or --effort"
        )
    return found[0]


def _usual_target(plan: Plan) -> Path:
    for kind in (_skills, _overlays, _context_files):
        found = sorted({path.resolve() for condition in plan.conditions for path in kind(plan, condition)})
        if len(found) > 1:
            raise UsageError(f"say what to edit with --target: {some(list(map(short_path, found)))}")
        if found:
            return found[0]
    raise UsageError("the agent gets no skill, overlay or context file to edit; name one with --target")


def _skills(plan: Plan, condition: Condition) -> Iterator[Path]:
    yield from ablation.places_of(condition.skills, _given(condition)).values()


def _overlays(plan: Plan, condition: Condition) -> Iterator[Path]:
    for overlay in plan.suite.config.variants[condition.arm.variant].overlays if condition.arm.variant else ():
        yield plan.suite.file.find(overlay.source, config_folder_first=True)


def _context_files(plan: Plan, condition: Condition) -> Iterator[Path]:
    shared = (entry for entry in plan.suite.config.dataset.workspace.files if isinstance(entry, SharedFile))
    yield from (plan.suite.file.find(entry.source) for entry in shared)
    yield from (source for place, source in _given(condition).files.items() if place in ("CLAUDE.md", "AGENTS.md"))


def _powers(skill: Skill) -> object:
    """A run checks these on the project's own skill, and they can widen what the agent may do."""
    fixed = {key: value for key, value in skill.front_matter.items() if key not in _FREE_FRONT_MATTER}
    return fixed, skill.has_inline_commands
