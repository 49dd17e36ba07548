"""Finds a skill among the files that a workspace gets, so that a control can do without it."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from agent_eval_core.agents.skills import Skill, skills_in
from agent_eval_core.workspaces.project_files import ProjectFiles

WITH_SKILL, WITHOUT_SKILL = "with-skill", "without-skill"
SLASH_COMMAND = re.compile(r"\s*/([\w:-]+)(?:\s+|$)")
_ROOTS = (".claude/skills", ".agents/skills", ".codex/skills", "skills")


def places_of(skills: Collection[str], files: ProjectFiles) -> dict[str, Path]:
    """The folders of those skills, and the command files of their names, each with its source."""
    names, found = set(map(_bare, skills)), {}
    for place, source in files.files.items():
        folder, name = os.path.split(place)
        if name == "SKILL.md" and not names.isdisjoint((os.path.basename(folder), *Skill(source.parent).names)):
            found[folder] = source.parent
        elif "commands" in folder.split("/") and name.removesuffix(".md") in names:
            found[place] = source
    return found


def without(skills: Collection[str], files: ProjectFiles) -> ProjectFiles:
    """A skill's scripts may have come in under a second name, and the case's repository may have its own copy."""
    found = places_of(skills, files)
    sources = list(found.values())
    twins = [place for place, source in files.files.items() if any(map(source.is_relative_to, sources))]
    usual = [f"{root}/{_bare(skill)}" for skill in skills for root in _ROOTS]
    usual += [f".claude/commands/{_bare(skill)}.md" for skill in skills]
    return files.under(ProjectFiles({}, {}, cleared=(*found, *twins, *usual)))


def own_skill(project_root: Path, name: str) -> dict[str, Path]:
    """Where Claude Code would find it in the project itself."""
    folders = [skill.folder for skill in skills_in(project_root / _ROOTS[0]) if skill.answers_to(name)]
    paths = [*folders, project_root / f".claude/commands/{name}.md"]
    return {str(path.relative_to(project_root)): path for path in paths if path.exists()}


def uncalled(text: str, skills: Collection[str]) -> str:
    """The prompt without the slash command that it starts with, if that calls one of the skills."""
    call = SLASH_COMMAND.match(text)
    return text[call.end() :] if call and _bare(call[1]) in map(_bare, skills) else text


def _bare(name: str) -> str:
    return name.rpartition(":")[2]
