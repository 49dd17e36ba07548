"""Makes counts, lists, and what an agent or a judge wrote fit to be shown."""

import re
from collections.abc import Sequence

_COLOUR_OR_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _COLOUR_OR_CONTROL.sub("", text)


def one_line(text: str, longest: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= longest else f"{line[:longest]}…"


def plural(count: int, noun: str, several: str = "") -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
