"""Puts the guard in front of one invocation's tools, and tells afterwards whether it held."""

import json
import re
import shlex
import signal
import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_eval_core.agents.events import Event
from agent_eval_core.agents.json_lines import Json
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.interception import guard_main
from agent_eval_core.interception.guard_main import GATE_SECONDS, OTHER_NAMES, QUESTION_SECONDS, QUESTION_TOOL
from agent_eval_core.interception.handler import answers_questions, gated_tools, label

_FAILED = "the tool guard failed"
_FAILURE = re.compile(rf"PreToolUse:.*?{_FAILED}.*?\]: (.*)", re.DOTALL)
"""Claude Code quotes the hook's command, and then what it printed."""
_OUT_OF_TIME = f"{_FAILED} with status {128 + signal.SIGALRM}"
_SPARE_SECONDS = 30


class Guard:
    def __init__(self, handlers: Sequence[ToolHandler], folder: Path) -> None:
        """`folder` lies outside the workspace. It never holds the value of a variable."""
        self.folder = folder
        self.takes_questions = any(map(answers_questions, handlers))
        self._gates = [_gate(handler) for handler in handlers if gated_tools(handler)]
        self._rules = json.dumps(self._gates).encode()

    def install(self) -> None:
        self.folder.mkdir()
        (self.folder / guard_main.RULES).write_bytes(self._rules)

    @property
    def command(self) -> str:
        """Claude Code lets a call through when its hook fails, unless the exit code is 2."""
        words = [sys.executable, "-I", "-S", guard_main.__file__, str(self.folder), str(zlib.crc32(self._rules))]
        return f'{shlex.join(words)} || {{ echo "{_FAILED} with status $?" >&2; exit 2; }}'

    @property
    def hooks(self) -> Json:
        """For Claude Code's settings."""
        before_calls = [{"matcher": self._matcher, "hooks": [self._hook(QUESTION_SECONDS) | {"onFailure": "block"}]}]
        return {
            "SessionStart": [{"hooks": [self._hook(GATE_SECONDS)]}],
            "PreToolUse": before_calls,
            # Claude Code reloads settings that are edited while it runs, and new ones could switch the guard off.
            "ConfigChange": [{"matcher": ".*_settings", "hooks": [{"type": "command", "command": "exit 2"}]}],
        }

    @property
    def has_started(self) -> bool:
        return (self.folder / guard_main.RECEIPT).exists()

    def _hook(self, seconds: int) -> Json:
        return {"type": "command", "command": self.command, "timeout": seconds + _SPARE_SECONDS}

    @property
    def _matcher(self) -> str:
        """Other tools do not pay for a process."""
        patterns = [pattern for gate in self._gates for pattern in gate["patterns"]]
        patterns += [other for name in OTHER_NAMES if guard_main.covers(patterns, name) for other in OTHER_NAMES[name]]
        patterns += [QUESTION_TOOL] if self.takes_questions else []
        choices = (re.escape(each[:-1]) + ".*" if each.endswith("*") else re.escape(each) for each in patterns)
        return f"^({'|'.join(dict.fromkeys(choices))})$"


def breakdown(events: Iterable[Event]) -> str | None:
    """The first call that was denied because the guard failed, and not because of a rule."""
    for event in events:
        if event.get("is_error") and (found := _FAILURE.fullmatch(event["content"])):
            cause = "it ran out of time" if _OUT_OF_TIME in found[1] else found[1].strip().split("\n")[0]
            return f"{_FAILED}, so a {event['tool_name']} call was denied: {cause}"
    return None


def _gate(handler: ToolHandler) -> Json:
    return {
        "label": label(handler),
        "patterns": gated_tools(handler),
        "input_filters": handler.input_filters,
        "env_checks": {name: check.must_contain for name, check in handler.env_checks.items()},
    }
