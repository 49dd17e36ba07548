"""What a shell command of Codex says about the files that it reads: Codex has no tool for reading."""

import shlex
from pathlib import PurePosixPath

_SHELLS = {"sh", "bash", "zsh"}
_OPTIONS_WITH_A_VALUE = {"cat": (), "head": ("-n", "-c"), "tail": ("-n", "-c"), "sed": ("-e", "-f")}
_SHELL_SYNTAX = frozenset("|&;<>()`$*?\n")
_LONGEST_PLAIN_COMMAND = 4_000


def read_paths(command: str) -> list[str]:
    """The files of a plain `cat`, `sed`, `head` or `tail`. Anything more involved gives none."""
    if len(command) > _LONGEST_PLAIN_COMMAND:
        return []
    words = _words(command)
    if len(words) == 3 and PurePosixPath(words[0]).name in _SHELLS and words[1] in ("-c", "-lc"):
        words = _words(words[2])
    program = PurePosixPath(words[0]).name if words else ""
    if program not in _OPTIONS_WITH_A_VALUE:
        return []
    paths = _operands(words[1:], _OPTIONS_WITH_A_VALUE[program])
    if program == "sed":
        if any(word.startswith(("-i", "--in-place")) for word in words):
            return []
        if not {"-e", "-f"} & set(words):
            paths = paths[1:]
    return [] if any(_SHELL_SYNTAX & set(path) for path in paths) else paths


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command.strip().replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return []


def _operands(words: list[str], options_with_a_value: tuple[str, ...]) -> list[str]:
    after = zip(["", *words], words, strict=False)
    return [word for before, word in after if not word.startswith("-") and before not in options_with_a_value]
