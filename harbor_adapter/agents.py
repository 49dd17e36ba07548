"""Harbor's agents with our drivers' flags, and the one that it lacks: any command."""

import re
import shlex
from pathlib import Path
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from agent_eval_core.agents.base import AgentSetup
from agent_eval_core.agents.streaming_agent import bare_name
from harbor_adapter import places
from harbor_adapter.launch import SCRIPT, Launch
from harbor_adapter.support import CLAUDE, COMMAND


class CommandAgent(BaseAgent):
    """For a package of a `cli` agent or a profile: `harbor run --agent harbor_adapter.agents:CommandAgent`."""

    def __init__(self, *arguments: Any, folder: str | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._folder, self._steps_done = folder, 0

    @staticmethod
    def name() -> str:
        return "agent-eval-command"

    def version(self) -> str | None:
        return None

    async def setup(self, environment: BaseEnvironment) -> None:
        pass

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        """The instruction is already in the step's script, quoted as the config has it."""
        self._steps_done += 1
        ended = await environment.exec(f"sh {self._folder or places.step_folder(self._steps_done)}/{SCRIPT}")
        if ended.return_code:
            raise NonZeroAgentExitCodeError(f"Command failed (exit {ended.return_code})")


def agent_for(launch: Launch, setup: AgentSetup, logs: Path) -> BaseAgent:
    if launch.kind == COMMAND:
        return CommandAgent(logs, folder=launch.folder)
    if launch.kind == CLAUDE:
        from harbor.agents.installed.claude_code import ClaudeCode

        # With a model of its own, Harbor would point every alias at it.
        agent, flags = ClaudeCode(logs, extra_env=launch.env), launch.arguments
    else:
        from harbor.agents.installed.codex import Codex

        agent = Codex(logs, model_name=bare_name(setup.model), skip_model_parsing=True, extra_env=launch.env)
        flags = [
            word
            for flag, value in zip(launch.arguments, launch.arguments[1:], strict=False)
            if flag == "-c"
            for word in (flag, value)
        ]
    agent.build_cli_flags = lambda: shlex.join(flags)
    return agent


async def run(agent: BaseAgent, prompt: str, environment: BaseEnvironment, stderr: Path) -> int:
    """Returns the program's exit code."""
    try:
        await agent.run(prompt, environment, AgentContext())
    except NonZeroAgentExitCodeError as error:
        found = re.search(r"\(exit (\d+)\)", str(error))
        if not isinstance(agent, CommandAgent) and "| tee " not in (said := str(error)).partition("\nstdout: ")[0]:
            stderr.write_text(said.partition("\nstdout: ")[2], errors="replace")  # a step of Harbor's own failed
        return int(found[1]) if found else 1
    return 0
