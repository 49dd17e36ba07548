"""A command that a driver made for this machine, as it is to run in a container."""

import json
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.claude_code.login import LOGIN_SETTINGS
from agent_eval_core.agents.environment import COMMON, selected
from agent_eval_core.agents.json_lines import Json, load_object
from agent_eval_core.conditions import Step
from agent_eval_core.processes.command import Command
from harbor_adapter import places
from harbor_adapter.support import CLAUDE, CODEX, COMMAND, kind_of

SETTINGS, SCRIPT = "settings.json", "command.sh"
_OF_THIS_MACHINE = (*COMMON, "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PWD")
_HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")


@dataclass(frozen=True, kw_only=True)
class Launch:
    kind: str
    arguments: list[str]
    prompt: str
    env: dict[str, str]
    settings: Json
    """Claude Code's."""
    folder: str
    files: dict[str, bytes | None]
    """By their place in the container. None is a folder."""

    @classmethod
    def of(cls, step: Step, number: int, command: Command, logs: Logs, given: Mapping[str, str]) -> "Launch":
        """`given` are the variables that the config and the hooks set."""
        kind, folder = kind_of(step), places.step_folder(number)
        moved = places.translator(step.agent.setup, Path(command.cwd), logs.folder, number)
        arguments, settings = list(map(moved, command.argv)), {}
        # Codex's private folder holds links to the user's home.
        own = (
            [] if kind == CODEX else [(f"{folder}/{name}", Path(path)) for name, path in trees.files_under(logs.folder)]
        )
        files: dict[str, bytes | None] = {moved(path): None for path, _, _ in os.walk(logs.folder) if kind != CODEX}
        files |= {place: path.read_bytes() for place, path in own}
        if kind == CLAUDE:
            written = {
                key: value for key, value in load_object(logs.folder / SETTINGS).items() if key not in LOGIN_SETTINGS
            }
            settings = json.loads(moved(json.dumps(written, ensure_ascii=False)))
            files[f"{folder}/{SETTINGS}"] = json.dumps(settings).encode()
        elif kind == COMMAND:
            streams = f"</dev/null >{places.STDOUT} 2>{places.STDERR}"
            script = f"{shlex.join(arguments)} {streams}\ncode=$?\necho $code >{places.EXIT_CODE}\nexit $code\n"
            files[f"{folder}/{SCRIPT}"] = os.fsencode(script)
        return cls(
            kind=kind,
            arguments=arguments[1:],
            prompt=moved(Path(command.stdin).read_text(encoding="utf-8")),
            env={name: moved(value) for name, value in portable(command.env, given, is_own=kind != COMMAND).items()},
            settings=settings,
            folder=folder,
            files=files,
        )


def portable(env: Mapping[str, str], given: Mapping[str, str], *, is_own: bool = False) -> dict[str, str]:
    """A container does not inherit the caller's variables. A driver that `is_own` has already picked among them."""
    local = selected(env, _OF_THIS_MACHINE)
    chosen = {
        name: value for name, value in env.items() if name not in local and (is_own or os.environ.get(name) != value)
    }
    return {name: value for name, value in {**chosen, **given}.items() if name not in _HOMES}
