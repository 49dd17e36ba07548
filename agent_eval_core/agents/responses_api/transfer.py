"""Packs what goes into the container, and decides where its files may land when they come back."""

import base64
import io
import os
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

from agent_eval_core import trees
from agent_eval_core.agents.json_lines import Json, as_object, as_text
from agent_eval_core.config import documents
from agent_eval_core.errors import UsageError

SKILLS = ".skills"
_STAYS_HERE = (".git", SKILLS)


def pack_workspace(workspace: Path, archive: Path) -> None:
    """One archive, because the service renames each upload and keeps no folders."""
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        for entry in trees.entries(workspace):
            if entry.name not in _STAYS_HERE:
                tar.add(entry.path, entry.name)


def skill_header(folder: Path) -> dict[str, str]:
    """The name and description as the service reads them: strictly, as YAML. Raises ValueError."""
    file = folder / "SKILL.md"
    try:
        header = as_object(documents.parse(documents.read_bytes(file).partition(b"\n---")[0], file))
    except UsageError:
        header = {}
    fields = {key: as_text(header.get(key)).strip() for key in ("name", "description")}
    if not all(fields.values()):
        raise ValueError(f"{file} needs front matter in valid YAML, with a name and a description")
    return fields


def inline_skill(folder: Path) -> Json:
    """Sent with the container, so that no stored skill is left in the account."""
    header, content = skill_header(folder), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for name, path in trees.files_under(folder):
            bundle.write(path, f"{header['name']}/{name}")
    source = {"type": "base64", "media_type": "application/zip", "data": base64.b64encode(content.getvalue()).decode()}
    return {"type": "inline", **header, "source": source}


def place_in(workspace: Path, remote: str, remote_root: str) -> Path | None:
    """None for a file that would land outside the workspace, or in a .git, whose hooks and config run code."""
    if "\0" in remote or not PurePosixPath(remote).is_relative_to(remote_root):
        return None
    root = workspace.resolve()
    place = Path(os.path.realpath(root / PurePosixPath(remote).relative_to(remote_root)))
    if root not in place.parents or ".git" in map(str.lower, place.relative_to(root).parts):
        return None
    return place
