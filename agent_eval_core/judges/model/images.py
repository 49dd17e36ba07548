"""The pictures among the agent's files."""

import base64
import re
from collections.abc import Iterable
from pathlib import Path

from agent_eval_core.llm.question import Image, ModelError

MOST_BYTES = 20_000_000
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_SIGNATURE = re.compile(rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.DOTALL)


def images_among(names: Iterable[str], folder: str) -> dict[str, Image]:
    """The content decides the type, because services refuse a picture that is not what it is said to be."""
    paths = {name: Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES)}
    if (size := sum(path.stat().st_size for path in paths.values())) > MOST_BYTES:
        raise ModelError(f"the evidence is too large: the images have {size:,} bytes, and the limit is {MOST_BYTES:,}")
    contents = {name: path.read_bytes() for name, path in paths.items()}
    return {
        name: Image(f"image/{kind.lastgroup}", base64.b64encode(content).decode())
        for name, content in contents.items()
        if (kind := _SIGNATURE.match(content))
    }
