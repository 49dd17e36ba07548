"""Python format strings, as context-eval has them in commands and prompt templates."""

import string
from collections.abc import Collection, Mapping

from agent_eval_core.agents.shell_text import fill_script
from agent_eval_core.errors import UsageError, did_you_mean

_BRACE = "\U000f0000"
"""Stands for a literal `{` while the shell's quoting is followed. No text has this private character."""
_ADVICE = "write {{ and }} for braces of your own"


class BadFormat(UsageError):
    pass


def checked_names(template: str, known: Collection[str]) -> set[str]:
    return {name for _, name in _parts(template, known) if name}


def fill_text(template: str, values: Mapping[str, object]) -> str:
    return "".join(text + (str(values[name]) if name else "") for text, name in _parts(template, values))


def fill_shell(template: str, values: Mapping[str, str]) -> str:
    """Each value arrives as text, whatever quotes stand around it."""
    parts = (text.replace("{", _BRACE) + (f"{{{name}}}" if name else "") for text, name in _parts(template, values))
    return fill_script("".join(parts), values).replace(_BRACE, "{")


def _parts(template: str, known: Collection[str]) -> list[tuple[str, str | None]]:
    try:
        parsed = list(string.Formatter().parse(template))
    except ValueError as error:
        raise BadFormat(f"{str(error).lower()}; {_ADVICE}") from None
    for _, name, spec, conversion in parsed:
        if name is not None and name not in known:
            raise BadFormat(f"unknown placeholder {{{name}}}{did_you_mean(name, known)}; {_ADVICE}")
        if spec or conversion not in (None, "s", "r"):
            raise BadFormat(f"{{{name}}} takes no format of its own")
    return [(text, name) for text, name, _, _ in parsed]
