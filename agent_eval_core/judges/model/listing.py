"""The agent's files as a judge's prompt shows them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from agent_eval_core.judges.model.fence import fenced

_PLAIN_PATH = re.compile(r"[\w./@+=,-]{1,120}")


def files_listing(files: Mapping[str, Any], fence: Callable[[str], str] = fenced) -> str:
    """The agent chose the names too, so one that could hold a sentence is fenced like the content."""
    sections = (
        f"### {path if _PLAIN_PATH.fullmatch(path) else fence(path)}\n\n"
        + (fence(content) if isinstance(content, str) else "(a binary file)")
        for path, content in sorted(files.items())
    )
    return "\n\n".join(sections) or "(The agent left no files.)"
