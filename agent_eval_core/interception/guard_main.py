"""The hook that Claude Code runs before a tool call: `guard_main.py FOLDER CHECKSUM`, with the call on stdin.

It starts for every guarded call, so it imports only a little of the standard library. It catches nothing: the command
around it turns any ending but exit 0 into a denial.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

RULES, RECEIPT = "rules.json", "started"
ASKED, ANSWERED = ".asked", ".answered"
QUESTION_TOOL = "AskUserQuestion"
OTHER_NAMES = {"Bash": ("Monitor", "PowerShell"), "Agent": ("Task",)}
"""A gate on one of these tools also stands before the others that do the same."""
GATE_SECONDS = 5
QUESTION_SECONDS = 120


def covers(patterns: list[str], tool: str) -> bool:
    names = [tool, *(name for name, others in OTHER_NAMES.items() if tool in others)]
    return any(
        name.startswith(each[:-1]) if each.endswith("*") else name == each for each in patterns for name in names
    )


def refusal(gates: list[Json], tool: str, arguments: Json, exports: str = "") -> str | None:
    """Why the call is denied. `exports` is the shell code that runs before each of the agent's commands."""
    gates = [gate for gate in gates if covers(gate["patterns"], tool)]
    if not covers(["Bash"], tool):
        return _objection(gates[0], "", "") if gates else None
    # One command can do several things, so every gate that it matches has a say.
    command = arguments.get("command", "").replace("\\\n", "")
    for gate in gates:
        filters = gate["input_filters"]
        is_meant = not filters or any(re.search(each, command, re.IGNORECASE) for each in filters)
        if is_meant and (objection := _objection(gate, command, exports)):
            return objection
    return None


def _objection(gate: Json, command: str, exports: str) -> str | None:
    if not gate["env_checks"]:
        return f"Not allowed in this run: {gate['label']}"
    for name, wanted in gate["env_checks"].items():
        inherited = [os.environ.get(name, ""), *_assigned(name, exports)][-1]
        values = [inherited, *_assigned(name, command)]
        if not all(any(part.lower() in value.lower() for part in wanted) for value in values):
            return f"Not allowed with the present value of {name}: {gate['label']}"
    return None


def _assigned(name: str, code: str) -> list[str]:
    """The values that shell code visibly gives to a variable. Unsetting it counts as the empty value."""
    name = re.escape(name)
    sets = rf"""(?<![\w-]){name}=((?:"[^"]*"|'[^']*'|[^\s;&|])*)"""
    unsets = rf"(?:\bunset\b[^;&|\n]*\s|\s-u\s*|--unset[= ]){name}\b|\benv\s+(?:-i?|--ignore-environment)\s"
    return re.findall(f"{sets}|{unsets}", code)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def hand_over(path: str, content: object) -> None:
    """The other side never sees half a file."""
    with open(f"{path}.part", "w", encoding="ascii") as file:
        json.dump(content, file)
    os.replace(f"{path}.part", path)


def _exports(folder: str) -> str:
    """SessionStart hooks can set variables for the agent's shell, which no hook's own environment shows."""
    scripts = json.loads(_read(f"{folder}/{RECEIPT}"))
    names = sorted(os.listdir(scripts)) if os.path.isdir(scripts) else []
    return "\n".join(os.fsdecode(_read(f"{scripts}/{name}")) for name in names if name.endswith(".sh"))


def _answers(folder: str, questions: list[Json]) -> Any:
    """From the harness, which has the hook model's key and keeps the budget."""
    signal.alarm(QUESTION_SECONDS)
    path = f"{folder}/{os.urandom(8).hex()}"
    hand_over(path + ASKED, questions)
    while not os.path.exists(path + ANSWERED):
        time.sleep(0.02)
    return json.loads(_read(path + ANSWERED))


def _decide(**decision: object) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}))


def main(folder: str, checksum: str) -> None:
    # With no handler the signal kills the process, even in the middle of a regular expression.
    signal.alarm(GATE_SECONDS)
    rules, call = _read(f"{folder}/{RULES}"), json.load(sys.stdin.buffer)
    if zlib.crc32(rules) != int(checksum):
        sys.exit("its rules were changed")
    if call["hook_event_name"] == "SessionStart":
        hand_over(f"{folder}/{RECEIPT}", os.path.dirname(os.environ.get("CLAUDE_ENV_FILE", "")))
        return
    tool, arguments = call["tool_name"], call["tool_input"]
    if tool == QUESTION_TOOL:
        answers = _answers(folder, arguments["questions"])
        _decide(permissionDecision="allow", updatedInput={**arguments, "answers": answers})
    # A call that passes gets no decision: `allow` would grant what the config's permissions do not.
    elif reason := refusal(json.loads(rules), tool, arguments, _exports(folder)):
        _decide(permissionDecision="deny", permissionDecisionReason=reason)


if __name__ == "__main__":
    sys.tracebacklimit = 0
    main(*sys.argv[1:])
