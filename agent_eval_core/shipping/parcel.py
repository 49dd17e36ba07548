"""An archive that is named by its content."""

import gzip
import hashlib
import os
import tarfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.errors import UsageError

MAX_BYTES = 2**30
MAX_FILES = 200_000


@dataclass
class Parcel:
    files: dict[str, str] = field(default_factory=dict)
    """Each one's source, by its place."""
    links: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)

    def add_tree(self, place: str, folder: str | Path, left_out: Collection[str] = ()) -> None:
        for entry in trees.entries(folder):
            if entry.name not in left_out:
                self.add(f"{place}/{entry.name}".lstrip("/"), entry.path)

    def add(self, place: str, source: str) -> None:
        """A link stays a link, and what does not exist is passed over."""
        if os.path.islink(source):
            self.links[place] = os.readlink(source)
        elif os.path.isfile(source):
            self.files[place] = source
        else:
            self.add_tree(place, source)

    def sizes(self) -> dict[str, int]:
        return {place: os.path.getsize(source) for place, source in sorted(self.files.items())}

    def pack(self, path: str | Path) -> str:
        """Returns the digest. Of a file's attributes, only whether it is executable is kept."""
        with (
            open(path, "wb") as file,
            gzip.GzipFile("", "wb", 1, file, mtime=0) as zipped,
            tarfile.open(fileobj=zipped, mode="w") as tar,
        ):
            for place in sorted(self.folders):
                tar.addfile(_entry(place, type=tarfile.DIRTYPE, mode=0o755))
            for place, size in self.sizes().items():
                with open(self.files[place], "rb") as content:
                    mode = 0o755 if os.access(self.files[place], os.X_OK) else 0o644
                    tar.addfile(_entry(place, size=size, mode=mode), content)
            for place, target in sorted(self.links.items()):
                tar.addfile(_entry(place, type=tarfile.SYMTYPE, linkname=target))
        return digest_of(path)


def digest_of(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unpack(path: str | Path, destination: Path, digest: str) -> None:
    if digest_of(path) != digest:
        raise UsageError(f"the archive {digest[:12]} is damaged: its content has another digest")
    trees.extract(path, destination)


def _entry(place: str, **attributes: object) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(place)
    for name, value in attributes.items():
        setattr(entry, name, value)
    return entry
