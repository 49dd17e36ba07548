"""Puts values into a shell script as text, whatever quotes the script's author put around them."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from agent_eval_core.errors import UsageError

SHELLS = r"(?:ba|da|z|k|a)?sh"
INTERPRETERS = r"python[\d.]*|node|perl|ruby"
_HARMLESS = re.compile(r"[\w@%+=:,./-]+")
_TOKEN = re.compile(
    r"""\$\{\w+\}|\{(?P<name>[\w-]+)\??\}|<<<|<<-?\s*(?P<quote>['"\\]?)(?P<end>\w+)['"]?|\$?\(\(|\$\(|\\.|.""",
    re.DOTALL,
)
_READS_CODE = re.compile(rf"(?<![\w.-])(eval\s|(?:{SHELLS}|{INTERPRETERS})\s+(?:-\w+\s+)*-[a-z]*[ce]\s)")
_READS_STDIN = re.compile(rf"(?<![\w.-])(?:{SHELLS}|{INTERPRETERS})(?:\s+-\w*)*(?:\s+-s?\s.*)?\s*<<")
_INNER_SHELL = re.compile(
    rf"""(?P<shell>(?<![\w.-]){SHELLS}\s+(?:-\w+\s+)*-[a-z]*c\s+)(?P<code>'[^']*'|"(?:[^"\\$`]|\\")*")(?![^\s;|&<>)])"""
)
_REFERENCE = {"'": "'\"${%s}\"'", '"': "${%s}", "heredoc": "${%s}"}
_CLOSER = {"$(": ")", "(": ")", "$((": ")", "`": "`", '"': '"', "'": "'", "#": "\n"}


def is_harmless(value: str) -> bool:
    """Whether the value means the same inside any code."""
    return bool(_HARMLESS.fullmatch(value))


def refuse_as_code(name: str) -> UsageError:
    return UsageError(f"{{{name}}} stands where its text would be run as code; pass it as an argument of its own")


def fill_script(script: str, values: Mapping[str, str]) -> str:
    """Each value is assigned to a shell variable first, and the shell never parses what a variable holds."""
    script, inner_scripts = _with_inner_scripts_filled(script, values)
    values = {**values, **inner_scripts}
    scanner, assignments, filled = _Scanner(), {}, []
    for token in _TOKEN.finditer(script):
        name = token["name"]
        if name not in values:
            filled.append(scanner.read(token))
        elif scanner.context == "#":
            filled.append(token[0])
        elif name not in inner_scripts and scanner.is_in_code():
            if values[name] and not is_harmless(values[name]):
                raise refuse_as_code(name)
            filled.append(values[name])
            scanner.command += "_"
        else:
            variable = f"agent_eval_{list(values).index(name)}"
            assignments[variable] = f"{variable}={shlex.quote(values[name])}; "
            filled.append(_REFERENCE.get(scanner.context, '"${%s}"') % variable)
            scanner.command += "_"
    return "".join([*assignments.values(), *filled])


def _with_inner_scripts_filled(script: str, values: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The code of a `sh -c '...'` becomes a value itself, if the outer shell would hand it over as it stands."""
    scanner, inner, done = _Scanner(), dict[str, str](), 0

    def lifted(call: re.Match[str]) -> str:
        nonlocal done
        for token in _TOKEN.finditer(script, done, call.start()):
            scanner.read(token)
        done = call.start()
        if scanner.context or scanner.is_in_code() or not any(f"{{{name}" in call["code"] for name in values):
            return call[0]
        inner[name := f"inner-script-{len(inner)}"] = fill_script(shlex.split(call["code"])[0], values)
        return f"{call['shell']}{{{name}}}"

    return _INNER_SHELL.sub(lifted, script), inner


@dataclass
class _Scanner:
    """Follows a script's quoting far enough to know how a variable must be written at each point."""

    open: list[str] = field(default_factory=list)
    command: str = ""
    line: str = ""
    heredocs: list[tuple[str, bool]] = field(default_factory=list)
    """The end mark of each one announced, and whether its body is literal or code, where no variable can stand."""

    @property
    def context(self) -> str:
        return self.open[-1] if self.open else ""

    def is_in_code(self) -> bool:
        if self.context == "literal heredoc" or "$((" in self.open or _READS_STDIN.search(self.command):
            return True
        reader = _READS_CODE.search(self.command)
        if not reader:
            return False
        try:
            return (
                reader[1].startswith("eval")
                or len(shlex.split(f"{self.command[reader.end() :]}_{self._closers()}")) == 1
            )
        except ValueError:
            return True

    def _closers(self) -> str:
        return self.context if self.context in ("'", '"') else ""

    def read(self, token: re.Match[str]) -> str:
        text = token[0]
        self.command += text
        if self.context.endswith("heredoc") and text == "\n":
            if self.line.strip() == self.heredocs[0][0]:
                self.heredocs.pop(0)
                self.open.pop()
                self.command = ""
        elif self.context in ("'", "#"):
            if _CLOSER[self.context] in text and self.open.pop() == "#":
                self._end_line()
        elif text == _CLOSER.get(self.context):
            self.open.pop()
        elif text in ("$(", "$((", "`") and self.context != "literal heredoc":
            self.open += ["(", text] if text == "$((" else [text]
        elif self.context not in ('"', "heredoc", "literal heredoc"):
            self._read_unquoted(token)
        self.line = "" if text == "\n" else self.line + text
        return text

    def _read_unquoted(self, token: re.Match[str]) -> None:
        text = token[0]
        if text == "((":
            self.open += ["(", "$(("]
        elif text in ("'", '"', "(") or (text == "#" and self.command[-2:-1].strip() == ""):
            self.open.append(text)
        elif token["end"] and self.context != "$((":
            self.heredocs.append((token["end"], bool(token["quote"] or _READS_STDIN.search(self.command))))
        elif text == "\n":
            self._end_line()
        elif text in (";", "|", "&"):
            self.command = ""

    def _end_line(self) -> None:
        self.command = ""
        if self.heredocs:
            self.open.append("literal heredoc" if self.heredocs[0][1] else "heredoc")
