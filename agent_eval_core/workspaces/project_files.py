"""The project's files that every workspace gets a copy of, without anything that gives the answers away."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from agent_eval_core import trees
from agent_eval_core.config.case_files import ANNOTATION_FILES, INPUT_FILES
from agent_eval_core.errors import reading_files
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.store import layout

_ALWAYS_OFFERED = ("scripts", "skills", ".context", "CLAUDE.md")
_CONFIG_NAMES = ("eval.yaml", "evals.json")
_T = TypeVar("_T")
Edits = Mapping[Path, Path | None]
"""By real path, the file to take instead, or None for none. A path that does not exist is a new file."""
_PRIVATE_NAME = re.compile(r"\.git|__pycache__|\.DS_Store|\.envrc|\.env(\.(?!example|sample|template).*)?")


def is_private_name(name: str) -> bool:
    """Of a file or folder that stays on this machine, and out of workspaces."""
    return bool(_PRIVATE_NAME.fullmatch(name))


def usual_entries(project_root: Path) -> dict[str, Path]:
    """What skills commonly reach for. Claude Code's worktrees are whole checkouts, answers included."""
    in_claude = [entry.name for entry in trees.entries(project_root / ".claude") if entry.is_dir()]
    names = [*_ALWAYS_OFFERED, *(f".claude/{name}" for name in in_claude if name != "worktrees")]
    return {name: project_root / name for name in names if (project_root / name).exists()}


@dataclass(frozen=True)
class ProjectFiles:
    files: Mapping[str, Path]
    """Each file's source, by its place in the workspace."""
    links: Mapping[str, str]
    """Relative symlinks that stay inside their own copied folder."""
    cleared: tuple[str, ...] = ()
    """The places that are emptied first."""

    @classmethod
    def gather(
        cls, wanted: Mapping[str, Path], private: Iterable[Path], *, replacing: bool = False, edits: Edits | None = None
    ) -> "ProjectFiles":
        hidden = {path.resolve() for path in private}
        found: dict[str, Path | str] = {}
        for place, source in wanted.items():
            found.update(_walk(place, source.resolve(), source.resolve(), hidden, (), edits or {}))
        return cls(
            {place: source for place, source in found.items() if isinstance(source, Path)},
            {place: target for place, target in found.items() if isinstance(target, str)},
            tuple(wanted) if replacing else (),
        )

    @property
    def places(self) -> list[str]:
        return [*self.files, *self.links]

    def under(self, other: "ProjectFiles") -> "ProjectFiles":
        """These with `other` laid over them."""
        cleared = tuple(f"{place}/" for place in other.cleared)

        def kept(entries: Mapping[str, _T]) -> dict[str, _T]:
            return {place: each for place, each in entries.items() if not f"{place}/".startswith(cleared)}

        files, links = {**kept(self.files), **other.files}, {**kept(self.links), **other.links}
        return ProjectFiles(files, links, tuple(dict.fromkeys((*self.cleared, *other.cleared))))

    @cached_property
    def content_hash(self) -> str:
        with reading_files():
            files = {place: (hash_file(source), os.access(source, os.X_OK)) for place, source in self.files.items()}
        return hash_value([files, self.links, self.cleared])

    def copy_to(self, folder: Path) -> None:
        for place in self.cleared:
            make_room(folder, place)
        for parent in sorted({os.path.dirname(place) for place in self.places}):
            os.makedirs(folder / parent, exist_ok=True)
        for place, source in self.files.items():
            shutil.copy(source, folder / place)
        for place, target in self.links.items():
            os.symlink(target, folder / place)

    def frozen_in(self, folder: Path) -> "ProjectFiles":
        """The same files, from copies that no later edit of the project can change."""
        folder.mkdir()
        copies = {
            place: Path(shutil.copy(source, folder / str(n))) for n, (place, source) in enumerate(self.files.items())
        }
        return replace(self, files=copies)


def make_room(root: Path, place: str) -> None:
    """A repository's own symlinks must not lead a write out of the workspace."""
    if not Path(os.path.realpath((root / place).parent)).is_relative_to(os.path.realpath(root)):
        raise OSError(f"{place} lies behind a symlink that leaves the workspace")
    trees.remove(root / place)


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def _holds_answers(names: set[str]) -> bool:
    """Whether a folder with these entries is a case of any eval, or a stored run such as a baseline."""
    is_case = not names.isdisjoint(ANNOTATION_FILES) and not names.isdisjoint(INPUT_FILES)
    is_run = layout.CASES in names and not names.isdisjoint((layout.MANIFEST, layout.SUMMARY))
    return is_case or is_run


def _walk(
    place: str, path: Path, top: Path, hidden: set[Path], above: tuple[Path, ...], edits: Edits
) -> Iterator[tuple[str, Path | str]]:
    """`path` has no symlink in it. `top` is the folder being copied, `above` those that led here."""
    if path in hidden or any(folder.is_relative_to(path) for folder in above):
        return
    if path.is_file():
        if taken := edits.get(path, path):
            yield place, taken
        return
    children = trees.entries(path)
    if _holds_answers({child.name for child in children}):
        return
    for new, taken in edits.items():
        if taken and not new.exists() and nearest_existing(new) == path:
            yield f"{place}/{new.relative_to(path)}", taken
    for child in children:
        if is_private_name(child.name) or child.name in _CONFIG_NAMES:
            continue
        child_place, source = f"{place}/{child.name}", Path(child.path)
        if not child.is_symlink():
            yield from _walk(child_place, source, top, hidden, (*above, path), edits)
        elif (target := Path(os.path.realpath(source))).is_relative_to(top):
            yield child_place, os.path.relpath(target, path)
        elif target.exists() and not hidden.intersection(target.parents):
            yield from _walk(child_place, target, target, hidden, (*above, path), edits)
