"""One hosted container, from its creation to its deletion."""

import asyncio
import posixpath
from collections.abc import Callable
from pathlib import Path

import openai

from agent_eval_core.agents.json_lines import Json
from agent_eval_core.agents.responses_api.transfer import place_in

_EXPIRY = {"anchor": "last_active_at", "minutes": 20}
"""Ends a container that could not be deleted, as when the harness is killed."""
_DELETE_SECONDS = 10
_DOWNLOADS_AT_ONCE = 8


class Container:
    def __init__(self, client: openai.AsyncOpenAI, note: Callable[[str], None]) -> None:
        self.id = self.archive = ""
        self._client, self._note = client, note
        self._creation: asyncio.Task[None] | None = None

    @property
    def root(self) -> str:
        """The folder that uploads land in, which is the one that files can be fetched from."""
        return posixpath.dirname(self.archive)

    async def open(self, options: Json, archive: Path) -> None:
        self._creation = asyncio.create_task(self._create(options))
        await asyncio.shield(self._creation)  # if it were cancelled, the id to delete would never arrive
        with archive.open("rb") as content:
            self.archive = (await self._client.containers.files.create(self.id, file=(archive.name, content))).path

    async def copy_back(self, workspace: Path) -> None:
        wanted = {}
        async for file in self._client.containers.files.list(self.id, limit=100):
            if file.path == self.archive:
                continue
            if place := place_in(workspace, file.path, self.root):
                wanted[place] = file.id
            else:
                self._note(f"{file.path!r} was not copied back: it has no place in the workspace")
        slots = asyncio.Semaphore(_DOWNLOADS_AT_ONCE)
        await asyncio.gather(*(self._download(file_id, place, slots) for place, file_id in wanted.items()))

    async def delete(self) -> None:
        try:
            async with asyncio.timeout(_DELETE_SECONDS):
                if self._creation:
                    await asyncio.gather(self._creation, return_exceptions=True)
                if self.id:
                    await self._client.containers.delete(self.id)
        except (openai.OpenAIError, TimeoutError) as error:
            self._note(f"the container {self.id} was not deleted, and is left to expire: {error!r}")

    async def _create(self, options: Json) -> None:
        options = {"name": "agent-eval", "expires_after": _EXPIRY, **options}
        self.id = (await self._client.containers.create(**options)).id

    async def _download(self, file_id: str, place: Path, slots: asyncio.Semaphore) -> None:
        content = self._client.containers.files.content.with_streaming_response
        async with slots, content.retrieve(file_id, container_id=self.id) as response:
            place.parent.mkdir(parents=True, exist_ok=True)
            await response.stream_to_file(place)
