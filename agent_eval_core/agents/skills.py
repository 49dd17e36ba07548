"""Finds skills: folders that hold a SKILL.md."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
# The agents forgive front matter that is not valid YAML, so a YAML parser would be too strict.
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"(?<!\S)!`[^`]+`|^\s*```!", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    folder: Path
    plugin: str | None = None

    @property
    def file(self) -> Path:
        return self.folder / "SKILL.md"

    @property
    def _text(self) -> str:
        return self.file.read_text(encoding="utf-8-sig", errors="replace")

    @property
    def has_inline_commands(self) -> bool:
        """Claude Code runs them as it loads the skill, with no tool call."""
        return bool(_INLINE_COMMAND.search(self._text))

    @cached_property
    def front_matter(self) -> dict[str, str]:
        found = _FRONT_MATTER.match(self._text)
        return {key: value.strip().strip("\"'") for key, value in _FIELD.findall(found[1] if found else "")}

    @property
    def names(self) -> list[str]:
        """Its folder's name and then its own, each with the plugin's prefix if it has one."""
        prefix = f"{self.plugin}:" if self.plugin else ""
        return [prefix + name for name in (self.folder.name, self.front_matter.get("name")) if name]

    def answers_to(self, name: str) -> bool:
        return any(refers_to(name, own) for own in self.names)


def refers_to(name: str, full_name: str) -> bool:
    """`greet` and `demo:greet` both refer to `demo:greet`."""
    return full_name == name or full_name.endswith(f":{name}")


def skills_in(root: Path, plugin: str | None = None) -> list[Skill]:
    """The skills directly under `root`, or `root` itself if it is one."""
    files = list(root.glob("SKILL.md")) or sorted(root.glob("*/SKILL.md"))
    return [Skill(file.parent, plugin) for file in files if file.is_file()]
