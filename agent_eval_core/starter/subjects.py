"""Finds what there is to test in a folder."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.agents.plugins import Plugin
from agent_eval_core.agents.skills import Skill, refers_to, skills_in
from agent_eval_core.errors import UsageError, did_you_mean, short_path
from agent_eval_core.store.location import folder_label
from agent_eval_core.text import one_line
from agent_eval_core.workspaces.git import GitFailed, ask_users_git

_SKILL_FOLDERS = (".claude/skills", "skills", ".agents/skills")
_FOUND_BY_CLAUDE_CODE = _SKILL_FOLDERS[:2]
_LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True, kw_only=True)
class SkillSubject:
    name: str
    """As the agent calls it."""
    description: str
    plugin: Path | None = None
    copied_from: Path | None = None
    """Its folder, if the agent would not find it there."""
    evals: Path | None = None


@dataclass(frozen=True)
class Repository:
    top: Path


class _Command(Skill):
    """A plugin's `commands/<name>.md`, given without the suffix. It is called like a skill."""

    @property
    def file(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.md")


def find_subject(path: Path, wanted: str | None, *, as_repository: bool) -> SkillSubject | Repository:
    folder = (path.parent if path.name == "SKILL.md" else path).resolve()
    if not folder.is_dir():
        raise UsageError(f"{path} is not a folder")
    skills = {} if as_repository else {skill.name: skill for skill in reversed(_skills_at(folder))}
    if wanted:
        if not (named := [name for name in skills if refers_to(name, wanted) or refers_to(wanted, name)]):
            raise UsageError(f"--skill: {short_path(folder)} has no skill {wanted!r}{did_you_mean(wanted, skills)}")
        return skills[named[0]]
    if len(skills) > 1:
        command = ["agent-eval", "init", *([] if folder == Path.cwd() else [str(path)])]
        choices = "".join(f"\n  {shlex.join([*command, '--skill', name])}" for name in sorted(skills))
        raise UsageError(f"there are several skills here; choose one:{choices}")
    return next(iter(skills.values()), None) or _repository(folder)


def _skills_at(folder: Path) -> list[SkillSubject]:
    if Skill(folder).file.is_file():
        for plugin in map(_plugin, folder.parents[:2]):
            if found := [skill for skill in plugin.skills() if plugin.manifest and skill.folder == folder]:
                return [_in_plugin(found[0], plugin)]
        return [_loose(Skill(folder))]
    if (plugin := _plugin(folder)).manifest:
        commands = [_Command(file.with_suffix("")) for file in sorted(folder.glob("commands/*.md"))]
        return [_in_plugin(skill, plugin) for skill in (*plugin.skills(), *commands)]
    places = [*(folder / name for name in _SKILL_FOLDERS), *([folder] if folder.name == "skills" else [])]
    return [_loose(skill) for place in places for skill in skills_in(place)]


def _plugin(folder: Path) -> Plugin:
    return Plugin(folder, folder.name)


def _in_plugin(skill: Skill, plugin: Plugin) -> SkillSubject:
    name = f"{plugin.name}:{skill.folder.name}"
    return SkillSubject(name=name, description=_description(skill), plugin=plugin.folder, evals=_evals(skill))


def _loose(skill: Skill) -> SkillSubject:
    own = skill.folder.name
    is_found = own == folder_label(own) and any(skill.folder.parent == Path.cwd() / at for at in _FOUND_BY_CLAUDE_CODE)
    return SkillSubject(
        # Elsewhere, the folder's name may be that of a checkout or a download.
        name=own if is_found else folder_label(skill.front_matter.get("name") or own),
        description=_description(skill),
        copied_from=None if is_found else skill.folder,
        evals=_evals(skill),
    )


def _description(skill: Skill) -> str:
    without_block_mark = re.sub(r"\A[>|][+-]?\s*\n", "", skill.front_matter.get("description", ""))
    return one_line(without_block_mark, _LONGEST_DESCRIPTION)


def _evals(skill: Skill) -> Path | None:
    path = skill.folder / "evals/evals.json"
    return path if path.is_file() else None


def _repository(folder: Path) -> Repository:
    try:
        top, _ = ask_users_git(folder, "rev-parse", "--show-toplevel", "--verify", "HEAD").splitlines()
    except (GitFailed, FileNotFoundError):
        raise UsageError(
            f"found no skill, no plugin and no git repository with a commit in {folder}; "
            "name one, as in: agent-eval init path/to/my-skill"
        ) from None
    return Repository(Path(os.fsdecode(top)))
