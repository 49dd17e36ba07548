"""The files of a first suite."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.starter.subjects import Repository, SkillSubject
from agent_eval_core.starter.validation import guess_commands
from agent_eval_core.store.location import folder_label, runs_base

CONFIG = "eval.yaml"
_CONTEXT_FILES = ("CLAUDE.md", "AGENTS.md")
_STARTER_CASES = ("small-example", "missing-input")
_NEVER_FOLDED = 2**30


@dataclass(frozen=True)
class Draft:
    folder: Path
    files: dict[str, str]
    """Each one's text, by its path in the folder."""
    about: str

    def write(self, *, overwrites: bool) -> list[Path]:
        paths = {self.folder / name: text for name, text in self.files.items()}
        if not overwrites and (taken := next(filter(os.path.lexists, paths), None)):
            raise UsageError(f"{short_path(taken)} exists; add --force to write the starter files anew")
        try:
            for path, text in paths.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # never through a symlink
                path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise UsageError(f"{short_path(path)} cannot be written: {error.strerror}") from None
        return list(paths)


def draft_for(subject: SkillSubject | Repository) -> Draft:
    return _for_repository(subject.top) if isinstance(subject, Repository) else _for_skill(subject)


def _for_skill(skill: SkillSubject) -> Draft:
    folder = _folder(skill.name.rpartition(":")[2])
    files = {
        CONFIG: _render(
            "skill.yaml",
            name=skill.name,
            plugin=skill.plugin and os.path.relpath(skill.plugin),
            source=skill.copied_from and os.path.relpath(skill.copied_from),
            evals=skill.evals and os.path.relpath(skill.evals, folder),
        )
    }
    for case in () if skill.evals else _STARTER_CASES:
        for name in ("input.yaml", "annotations.yaml"):
            files[f"cases/{case}/{name}"] = _render(f"{case}.{name}", description=skill.description)
    cases = f", with the cases of {short_path(skill.evals)}" if skill.evals else ""
    return Draft(folder, files, f"the skill {skill.name}{cases}")


def _for_repository(top: Path) -> Draft:
    folder, commands = _folder(top.name), guess_commands(top)
    present = [name for name in _CONTEXT_FILES if (top / name).is_file()]
    # Claude Code reads CLAUDE.md, so that is where a lone AGENTS.md has to go too.
    sources = {"CLAUDE.md": present[0]} | {name: name for name in present} if present else {}
    context = {target: os.path.relpath(top / name, folder) for target, name in sources.items()}
    values = {"name": folder.name, "path": os.path.relpath(top, folder), "commands": commands, "context": context}
    files = {CONFIG: _render("repository.yaml", **values), "tasks.yaml": _render("tasks.yaml", **values)}
    compared = f", with and without its {' and '.join(present)}" if present else ""
    tested = f"tested by: {' && '.join(commands)}" if commands else "no test command was found"
    return Draft(
        folder, files | ({"empty.md": ""} if present else {}), f"the repository {top.name}{compared}; {tested}"
    )


def _folder(name: str) -> Path:
    folder = Path.cwd() / "eval" / folder_label(name).lstrip(".")
    return folder.with_name(f"{folder.name}-suite") if folder == runs_base() else folder


def _render(template: str, **values: Any) -> str:
    """Whatever a template prints is one YAML scalar, so no name or description can become a key."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        finalize=_scalar,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{template}.jinja").render(values)


def _scalar(text: str) -> str:
    style = None if text.isprintable() else '"'
    listed = yaml.safe_dump(
        [text], default_flow_style=True, default_style=style, allow_unicode=True, width=_NEVER_FOLDED
    )
    return listed.strip()[1:-1]
