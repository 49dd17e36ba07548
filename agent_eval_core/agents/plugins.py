"""Claude Code plugins: what is in one, and which of its files it needs in order to work."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_eval_core.agents.json_lines import Json, as_text, as_texts, load_object, load_object_or_nothing
from agent_eval_core.agents.skills import Skill, skills_in

STAGING_FOLDER = ".staged-plugins"
_MANIFEST = ".claude-plugin/plugin.json"
_SERVERS = ".mcp.json"
_HOOKS = "hooks/hooks.json"
_USUAL_PARTS = (_MANIFEST, _SERVERS, "skills", "commands", "agents", "hooks", "scripts", "bin")
_SERVER_PARTS = ("package.json", "node_modules")
_PATH_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")
_ROOT_REFERENCE = re.compile(r"""\$\{?CLAUDE_PLUGIN_ROOT\}?(?:\\?")?(?:/(?:\./)?([\w.@-]+))?""")


@dataclass(frozen=True)
class Plugin:
    folder: Path
    label: str
    """The name of its copy's folder, which no other plugin of the eval has."""

    @cached_property
    def manifest(self) -> Json:
        return load_object_or_nothing(self.folder / _MANIFEST)

    @property
    def name(self) -> str:
        return as_text(self.manifest.get("name")) or self.label

    @property
    def place(self) -> str:
        """Where its copy stands in a workspace."""
        return f"{STAGING_FOLDER}/{self.label}"

    def skills(self) -> list[Skill]:
        roots = dict.fromkeys(["skills", *self._declared("skills")])
        return [skill for root in roots for skill in skills_in(self.folder / root, self.name)]

    def faults(self) -> Iterator[str]:
        for file in (_MANIFEST, _SERVERS, _HOOKS):
            try:
                load_object(self.folder / file)
            except ValueError as error:
                yield str(error)
        manifest, roots = self.folder / _MANIFEST, self.manifest.get("skills", [])
        if as_texts(roots) not in (roots, [roots]):
            yield f"{manifest}: skills must be a path or a list of paths"
        for key in _PATH_KEYS:
            for path in as_texts(self.manifest.get(key)):
                if not (self._holds(path) and (self.folder / path).exists()):
                    yield f"{manifest}: {key} names {path!r}, which is not in the plugin"

    def staged(self) -> dict[str, Path]:
        """Not the whole folder: a plugin is often the project itself, with its evals and its history."""
        parts = {*_USUAL_PARTS, *(path for key in _PATH_KEYS for path in self._declared(key)), *self._referenced()}
        if "mcpServers" in self.manifest or (self.folder / _SERVERS).exists():
            parts.update(_SERVER_PARTS)
        if "." in parts:
            parts = parts - {"."} | {entry.name for entry in self.folder.iterdir() if not entry.name.startswith(".")}
        outermost = sorted(part for part in parts if parts.isdisjoint(map(str, Path(part).parents)))
        return {f"{self.place}/{part}": self.folder / part for part in outermost if (self.folder / part).exists()}

    def _declared(self, key: str) -> list[str]:
        return [os.path.normpath(path) for path in as_texts(self.manifest.get(key)) if self._holds(path)]

    def _referenced(self) -> Iterator[str]:
        """The top-level entries named through the plugin's root variable. A server may name the root itself."""
        for file in (_MANIFEST, _SERVERS, *self._declared("mcpServers")):
            yield from (entry or "." for entry in self._references(self.folder / file))
        others = [self.folder / file for file in (_HOOKS, *self._declared("hooks"))]
        others += [*self.folder.glob("commands/*.md"), *self.folder.glob("agents/*.md")]
        for path in (*others, *(skill.file for skill in self.skills())):
            yield from (entry for entry in self._references(path) if entry.strip("."))

    def _references(self, file: Path) -> list[str]:
        text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        return [entry for entry in _ROOT_REFERENCE.findall(text) if self._holds(entry)]

    def _holds(self, path: str) -> bool:
        return not os.path.isabs(path) and ".." not in Path(os.path.normpath(path)).parts


def load_plugins(folders: Iterable[Path]) -> list[Plugin]:
    by_label: dict[str, Plugin] = {}
    for folder in dict.fromkeys(folders):
        label, number = folder.name, 1
        while label in by_label:
            number += 1
            label = f"{folder.name}-{number}"
        by_label[label] = Plugin(folder, label)
    return list(by_label.values())


def plugin_faults(plugins: Iterable[Plugin]) -> Iterator[str]:
    by_name: dict[str, Plugin] = {}
    for plugin in plugins:
        yield from plugin.faults()
        if (first := by_name.setdefault(plugin.name, plugin)) is not plugin:
            yield f"{first.folder} and {plugin.folder} are both named {plugin.name!r}, so only one would load"
