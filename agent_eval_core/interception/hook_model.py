"""Asks the hook model from ordinary code. Import it only when there is something to ask: it brings in asyncio."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from agent_eval_core.errors import UsageError
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Json, ModelError, Question

_T = TypeVar("_T")
Asking = tuple[Question, Callable[[Json], _T]]


def ask_all(like: Models, askings: Sequence[Asking[_T]], seconds: float, meter: Meter) -> list[_T | ModelError]:
    """`like` gives the redactor and the budget. Its clients belong to another event loop."""

    async def ask(models: Models, asking: Asking[_T]) -> _T | ModelError:
        try:
            return await asyncio.wait_for(models.ask(*asking, meter), seconds)
        except TimeoutError:
            return ModelError(f"{asking[0].model} gave no answer in {seconds:g} s")
        except (ModelError, UsageError) as error:
            return ModelError(like.redactor.fresh().text(str(error)))

    async def ask_together() -> list[_T | ModelError]:
        models = like.for_another_loop(use_cache=False)
        try:
            return await asyncio.gather(*(ask(models, asking) for asking in askings))
        finally:
            await models.close()

    return asyncio.run(ask_together())


def object_schema(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
