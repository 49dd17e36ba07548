"""As much of a stored file as the page has room for."""

import base64
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Excerpt = dict[str, Any]
"""`name` and `size`, then `text` or `image`. `cut` names the end that is missing."""

_LONGEST_FILE = 100_000
_LARGEST_IMAGE = 1_500_000
_IMAGE_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg": "svg+xml"}


@dataclass
class Room:
    """The bytes that may still go into the page."""

    left: int

    def half(self, most: int = _LONGEST_FILE) -> int:
        """Nothing takes more, so that there is room for what comes after it."""
        return max(min(self.left // 2, most), 0)

    def fit(self, text: str, most: int) -> str:
        self.left -= min(len(text), most)
        return text if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def read_part(path: str, most: int, *, from_end: bool = False) -> tuple[bytes, int]:
    """With the size of the whole. A file object would cost more than the reading."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        size = os.fstat(descriptor).st_size
        return os.pread(descriptor, min(most, size), max(size - most, 0) if from_end else 0), size
    finally:
        os.close(descriptor)


def text_excerpt(path: str, room: Room, most: int = _LONGEST_FILE, *, from_end: bool = False) -> Excerpt:
    content, size = read_part(path, room.half(most), from_end=from_end)
    if b"\0" in content and not from_end:
        return {"size": size}
    room.left -= len(content)
    excerpt = {"size": size, "text": content.decode(errors="replace").removeprefix("\ufeff")}
    return excerpt | {"cut": "start" if from_end else "end"} if len(content) < size else excerpt


def file_excerpt(path: str, room: Room, images: Room) -> Excerpt:
    kind = _IMAGE_TYPES.get(path.rpartition(".")[2].lower())
    if not kind or not 0 < os.path.getsize(path) <= min(images.left, _LARGEST_IMAGE):
        return text_excerpt(path, room)
    content, size = read_part(path, _LARGEST_IMAGE)
    images.left -= size
    return {"size": size, "image": f"data:image/{kind};base64,{base64.b64encode(content).decode()}"}


def listing(fields: Mapping[str, Any]) -> str:
    """A line for each field. Text is left as it is, which reads better than JSON's escapes."""
    return "\n".join(f"{key}: {as_text(value)}" for key, value in fields.items())


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
