"""One trial's calls to the service. Importing this loads the SDK."""

import asyncio
import math
import shlex
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import openai

from agent_eval_core.agents.base import AgentSetup, Invocation
from agent_eval_core.agents.json_lines import Json
from agent_eval_core.agents.responses_api import transfer
from agent_eval_core.agents.responses_api.container import Container
from agent_eval_core.agents.responses_api.settings import Settings
from agent_eval_core.agents.responses_api.transcript import Transcript
from agent_eval_core.agents.streaming_agent import NOTICE, Failure, api_failure, scratch_folder
from agent_eval_core.processes.command import Ending, Exit
from agent_eval_core.records import Outcome

_POLL_SECONDS = 0.05
_FILE_TIMEOUT = httpx2.Timeout(120, connect=5)
_MODEL_TIMEOUT = httpx2.Timeout(None, connect=5)
"""A long command is a long silence, so only the trial's timeout ends the wait."""


@dataclass(frozen=True, kw_only=True)
class Exchange:
    setup: AgentSetup
    settings: Settings
    invocation: Invocation
    transcript: Transcript
    skill: Path | None
    """Its copy in the workspace, which holds no answers."""

    async def run(self) -> tuple[Exit, Failure | None]:
        settings, started = self.settings, time.monotonic()
        key = settings.api_key or "none"
        async with openai.AsyncOpenAI(api_key=key, base_url=settings.base_url, timeout=_FILE_TIMEOUT) as client:
            container = Container(client, self._note)
            try:
                ending, failure = await self._attempt(self._work(client, container), self.setup.timeout)
                exit = Exit(ending, 0, time.monotonic() - started)
                if ending == "timed_out" and not self.transcript.has_started:
                    failure = api_failure(f"no answer within {self.setup.timeout:g} s")
                elif ending == "exited":
                    failure = failure or self.transcript.failure
                if ending == "interrupted" or (failure and failure.outcome is Outcome.UNMEASURED):
                    return exit, failure
                ending, loss = await self._attempt(container.copy_back(self.invocation.workspace), math.inf)
                if loss:
                    failure = Failure(Outcome.UNMEASURED, f"its files could not be copied back: {loss.reason}")
                return exit._replace(ending=ending) if ending == "interrupted" else exit, failure
            finally:
                await container.delete()

    async def _attempt(self, work: Coroutine[Any, Any, None], seconds: float) -> tuple[Ending, Failure | None]:
        interrupt, deadline = self.invocation.warden.interrupt, time.monotonic() + seconds
        task = asyncio.create_task(work)
        while not task.done():
            if interrupt.is_set() or time.monotonic() >= deadline:
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
                return "interrupted" if interrupt.is_set() else "timed_out", None
            await asyncio.wait([task], timeout=_POLL_SECONDS)
        if isinstance(error := task.exception(), OSError):
            return "exited", Failure(Outcome.UNMEASURED, str(error))
        # Besides the SDK's own errors, a reply that is not the API's can raise anything.
        return "exited", api_failure(f"{type(error).__name__}: {error}") if error else None

    async def _work(self, client: openai.AsyncOpenAI, container: Container) -> None:
        skills = [transfer.inline_skill(self.skill)] if self.skill else []
        with scratch_folder(self.invocation.logs) as scratch:
            transfer.pack_workspace(self.invocation.workspace, archive := scratch / "workspace.tar.gz")
            await container.open(self.settings.container_options | ({"skills": skills} if skills else {}), archive)
        request = self._request(container, skills[0]["name"] if skills else None)
        async with await client.responses.create(**request, stream=True, timeout=_MODEL_TIMEOUT) as stream:
            async for line in stream:
                self.transcript.feed(line.to_dict(warnings=False))
                if self.transcript.has_ended:
                    break

    def _request(self, container: Container, skill: str | None) -> Json:
        runner, text = self.setup.runner, self.invocation.text
        unpack = shlex.join(["tar", "-xzf", container.archive, "-C", container.root])
        instructions = (
            runner.system_prompt,
            f"Your workspace is {container.root}. Before anything else, unpack its files there with: {unpack}\n"
            "Relative paths start in the workspace, and only the files that you leave in it are kept.",
            skill and f"A message that starts with /{skill} asks you to use the {skill} skill on the rest of it.",
            NOTICE,
        )
        return {
            "model": self.transcript.model,
            "input": [
                {"role": "developer", "content": "\n\n".join(filter(None, instructions))},
                {"role": "user", "content": f"/{skill} {text}".strip() if skill else text},
            ],
            "tools": [{"type": "shell", "environment": {"type": "container_reference", "container_id": container.id}}],
            **({"reasoning": {"effort": runner.effort}} if runner.effort else {}),
        }

    def _note(self, text: str) -> None:
        with self.invocation.logs.stderr.open("a", encoding="utf-8", errors="replace") as stderr:
            print(text, file=stderr)
