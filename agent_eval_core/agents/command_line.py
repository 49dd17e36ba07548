"""Fills the placeholders of a `cli` agent's command."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from agent_eval_core.agents.shell_text import INTERPRETERS, SHELLS, fill_script, is_harmless, refuse_as_code
from agent_eval_core.config.templates import PLACEHOLDER
from agent_eval_core.errors import UsageError


class CommandLine:
    """The command is split into arguments before any value goes in, so no value can change the split."""

    def __init__(self, command: str | Sequence[str]) -> None:
        try:
            self.words = shlex.split(command.replace("\\\n", "")) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise UsageError(f"cannot be split into arguments: {error}") from None
        self._scripts = self._code_after(SHELLS, r"-[a-zA-Z]*c[a-zA-Z]*")
        self._programs = self._code_after(INTERPRETERS, r"-[a-zA-Z]*[ce]|--eval")

    def placeholders(self) -> dict[str, bool]:
        """Whether each is optional. `${name}` is taken for a variable of some shell."""
        matches = (match for word in self.words for match in PLACEHOLDER.finditer(word))
        used = [match for match in matches if not match.string.endswith("$", 0, match.start())]
        return {match[1]: True for match in used} | {match[1]: False for match in used if not match[2]}

    def fill(self, values: Mapping[str, str]) -> list[str]:
        return [self._fill_word(index, word, values) for index, word in enumerate(self.words)]

    def _fill_word(self, index: int, word: str, values: Mapping[str, str]) -> str:
        if index in self._scripts:
            return fill_script(word, values)
        if index in self._programs:
            for name, _ in PLACEHOLDER.findall(word):
                if values.get(name) and not is_harmless(values[name]):
                    raise refuse_as_code(name)
        return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), word)

    def _code_after(self, program: str, flag: str) -> set[int]:
        """The places of the code in `bash -euo pipefail -c CODE` and the like, also behind `env` or `timeout`."""
        places, in_options, takes_code = set(), False, False
        for index, word in enumerate(self.words):
            if in_options and (word.startswith(("-", "+")) or re.fullmatch(r"[-+]\w*[oOWX]", self.words[index - 1])):
                takes_code = takes_code or bool(re.fullmatch(flag, word))
                continue
            if takes_code:
                places.add(index)
            in_options, takes_code = bool(re.fullmatch(program, os.path.basename(word))), False
        return places


def check_arguments(words: Sequence[str]) -> None:
    try:
        encoded = list(map(os.fsencode, words))
    except UnicodeEncodeError as error:
        raise UsageError(f"an argument cannot be written in {error.encoding}; use a UTF-8 locale") from None
    if any(b"\0" in word or len(word) >= 2**17 for word in encoded):
        raise UsageError("an argument would hold a NUL or exceed 128 KB; have the agent read it from a file instead")
