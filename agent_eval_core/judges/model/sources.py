"""Reads the texts that make up a judge's prompt."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agent_eval_core.config import documents
from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import SharedFile
from agent_eval_core.errors import Problems, UsageError, short_path

_PROMPTS = Path(__file__).with_name("prompts")
_SKILL_FILE = "SKILL.md"


class Source(NamedTuple):
    key: str
    text: str
    path: Path | None = None


def own_prompt(name: str) -> str:
    return (_PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


def main_source(judge: Judge, file: ConfigFile) -> Source:
    if judge.llm_rubric:
        return Source("llm_rubric", judge.llm_rubric)
    if judge.prompt:
        return Source("prompt", judge.prompt)
    source = _read("prompt_file", file.find_inside(judge.prompt_file or ""))
    if not source.text.strip():
        raise UsageError(f"{judge.prompt_file!r} is empty")
    return source


def context_sources(judge: Judge, file: ConfigFile, problems: Problems) -> Iterator[Source]:
    for name in judge.context:
        try:
            file.find(name)
        except UsageError as error:
            problems.warn(f"judges[{judge.name}].context", f"{error}; the judge does without it")
        else:
            yield _read("context", file.find_inside(name))


def is_for_the_agent(path: Path, file: ConfigFile) -> bool:
    """Whether a judge's context is also the agent's own material, such as the skill that the work is held against."""
    shared = [entry.source for entry in file.config.dataset.workspace.files if isinstance(entry, SharedFile)]
    if any(
        path.is_relative_to((base / name).resolve()) for name in shared for base in (file.project_root, file.folder)
    ):
        return True
    skill = next((folder for folder in (path, *path.parents) if (folder / _SKILL_FILE).is_file()), None)
    if not skill:
        return file.folder == file.project_root or not path.is_relative_to(file.folder)
    if path in (skill, skill / _SKILL_FILE):
        return True
    instructions = (skill / _SKILL_FILE).read_text(encoding="utf-8", errors="replace")
    folders = [f"{folder.name}/" for folder in path.relative_to(skill).parents if folder.name]
    return any(name in instructions for name in (path.name, *folders))


def _read(key: str, path: Path) -> Source:
    if path.is_dir():
        raise UsageError(f"its {key} {short_path(path)} is a folder; name the files in it")
    content = documents.read_bytes(path)
    if b"\0" in content:
        raise UsageError(f"{short_path(path)} is not a text file")
    return Source(key, content.decode("utf-8-sig", errors="replace"), path)
