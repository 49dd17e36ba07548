"""Claude Code as a judge: it has only the tools that it is given, and takes no set-up from the files it reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from agent_eval_core.agents.base import Invocation
from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.stream_reader import StreamReader
from agent_eval_core.config.runner import Permissions
from agent_eval_core.processes.command import Exit

_READING, _WRITING = ("Read", "Grep", "Glob"), ("Edit", "Write")
_ISOLATION = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in the agent's text would pull that file into the prompt
}


def confined(allowed: Sequence[str], denied: Sequence[str]) -> Permissions:
    """A file tool with no path would reach the whole machine, so it gets the workspace."""
    return Permissions(allow=list(dict.fromkeys(map(_in_workspace, allowed))), deny=list(denied))


def _in_workspace(rule: str) -> str:
    tool, _, path = rule.partition("(")
    family = next((tools for tools in (_READING, _WRITING) if tool in tools), None)
    return f"{family[0]}({path or '**)'}" if family else rule


class JudgingClaude(ClaudeCode):
    def follow(
        self,
        invocation: Invocation,
        reader: StreamReader,
        *,
        arguments: Sequence[str],
        env: Mapping[str, str],
        **rest: Any,
    ) -> Exit:
        named = dict.fromkeys(str(rule).partition("(")[0] for rule in self.setup.permissions.allow)
        tools = [tool for name in named for tool in {"Read": _READING, "Edit": _WRITING}.get(name, (name,))]
        arguments = [*arguments, "--setting-sources", "", "--tools", ",".join(tools)]
        return super().follow(invocation, reader, arguments=arguments, env={**env, **_ISOLATION}, **rest)
