"""Tells from a trial's tool calls whether the agent read the case's annotations or references."""

import fnmatch
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from agent_eval_core.agents.events import Event
from agent_eval_core.config.case import Case
from agent_eval_core.config.case_files import ANNOTATION_FILES
from agent_eval_core.store import layout

_SHOW_NO_CONTENT = {"ls", "stat", "test", "[", "[[", "echo", "printf", "realpath", "dirname", "basename", "du", "tree"}
_WRITE_OR_LIST = {"Write", "Glob", "LS"}
_SHORTEST_TELLING_TEXT = 40
_PATH_IN_CODE = re.compile(r"""[^\s'"`(),;=<>|&]*/[^\s'"`(),;=<>|&]*""")


class AnswerKey:
    def __init__(self, cases: Sequence[Case], runs: Path, workspace: Path) -> None:
        self._workspace = str(workspace)
        files = [path for case in cases for path in case.answer_key]
        self._paths = {spelling for path in files for spelling in (str(path), os.path.realpath(path))}
        self._patterns = [f"{runs}/*/{layout.DATASET}/{case.id}/*" for case in cases]
        self._listed_as = {f"{path.parent.name}/{path.name}": str(path) for path in files}
        annotations = (path for path in files if path.name in ANNOTATION_FILES and path.is_file())
        self._texts = {str(path): path.read_text("utf-8-sig", "replace").strip() for path in annotations}

    def read_in(self, events: Iterable[Event], denied: Collection[str]) -> str | None:
        """The first file of the key that was read. `denied` are the ids of the calls that were refused."""
        asked: dict[str, str] = {}
        for event in events if self._paths else ():
            for call in event.get("tools", ()):
                if call["id"] not in denied and (path := next(filter(self._is_key, self._opened_by(call)), None)):
                    asked[call["id"]] = path
            if event["type"] == "tool_result":
                path = asked.pop(event["tool_use_id"], None)
                # A shell command can fail after it has read the file.
                if path and (not event["is_error"] or event["tool_name"] == "Bash"):
                    return path
                if path := self._shown_in(event["content"]):
                    return path
        return next(iter(asked.values()), None)

    def _is_key(self, path: str) -> bool:
        return any(fnmatch.fnmatchcase(path, pattern) for pattern in self._patterns) or any(
            path == key or path.startswith(f"{key}/") or _glob_matches(path, key) for key in self._paths
        )

    def _shown_in(self, result: str) -> str | None:
        """A search of the whole project names no file, but prints the file's lines or its whole text."""
        for path, text in self._texts.items():
            if len(text) >= _SHORTEST_TELLING_TEXT and text in result:
                return path
        for name, path in self._listed_as.items():
            if name in result and re.search(
                rf"(?m)(^|/){re.escape(name)}(/[^\s:]+)?:(?!\s*$| No such| Permission)", result
            ):
                return path
        return None

    def _opened_by(self, call: dict[str, Any]) -> Iterator[str]:
        given = call["input"]
        if call["name"] == "Bash":
            yield from self._opened_by_shell(str(given.get("command", "")))
        elif call["name"] not in _WRITE_OR_LIST:
            named = (value for key, value in given.items() if re.search("path|file|ur[il]", key.lower()))
            yield from (_absolute(str(value).removeprefix("file://"), self._workspace) for value in named)

    def _opened_by_shell(self, script: str) -> Iterator[str]:
        folder = self._workspace
        for program, *words in _commands(script):
            if program == "cd" and words:
                self._workspace = folder = _absolute(words[-1], folder)  # the agent's shell keeps its folder
            elif program not in _SHOW_NO_CONTENT or any("`" in word or "$(" in word for word in words):
                paths = (path for word in (program, *words) for path in (word, *_PATH_IN_CODE.findall(word)))
                yield from (_absolute(path, folder) for path in paths)


def _commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";|&()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r<>", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = script.split()
    command: list[str] = []
    for word in (*words, ";"):
        if word.strip(";|&()\n"):
            command.append(word)
        elif command:
            yield command
            command = []


def _absolute(path: str, folder: str) -> str:
    joined = os.path.join(folder, os.path.expanduser(os.path.expandvars(path.replace("\0", ""))))
    return os.path.normpath(joined)


def _glob_matches(pattern: str, path: str) -> bool:
    if not re.search(r"[*?\[]", pattern):
        return False
    parts, names = pattern.split("/"), path.split("/")
    if "**" in parts:
        return fnmatch.fnmatchcase(path, pattern)
    return len(parts) >= len(names) and all(map(fnmatch.fnmatchcase, names, parts))
