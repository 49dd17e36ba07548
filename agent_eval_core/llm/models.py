"""The one way to ask a model. It redacts, caches, counts the cost and keeps to the run's budget."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from agent_eval_core.budget import Budget
from agent_eval_core.llm.cache import AnswerCache
from agent_eval_core.llm.endpoints import Endpoint, endpoint_of
from agent_eval_core.llm.prices import price
from agent_eval_core.llm.question import Json, ModelError, Question, Reply, check_size, last_object, whole_object
from agent_eval_core.records import JudgeUsage
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.location import runs_base
from agent_eval_core.text import one_line

if TYPE_CHECKING:
    import asyncio

    from agent_eval_core.llm.service import Service

_T = TypeVar("_T")


class Meter:
    """Adds up the calls that were made for one purpose."""

    def __init__(self) -> None:
        self.usage = JudgeUsage()


class Models:
    """Use it from one event loop, and close it there."""

    def __init__(self, redactor: Redactor, budget: Budget | None = None, *, use_cache: bool = True) -> None:
        self.redactor, self.budget = redactor.fresh(), budget or Budget()
        self._cache = AnswerCache(runs_base() / ".cache", is_read=use_cache)
        self._services: dict[Endpoint, Service] = {}
        self._under_way: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def for_another_loop(self, *, use_cache: bool = True) -> "Models":
        """With the same credentials, budget and `--no-cache`, and clients of its own."""
        return Models(self.redactor, self.budget, use_cache=use_cache and self._cache.is_read)

    async def ask(self, question: Question, read: Callable[[Json], _T], meter: Meter) -> _T:
        """`read` makes the result from the model's answer, and raises ModelError if it is not usable."""
        check_size(question.prompt)
        endpoint = endpoint_of(question.model)
        question = replace(
            question, system=self.redactor.text(question.system), prompt=self.redactor.text(question.prompt)
        )

        async def call() -> Reply:
            try:
                service = self._service(endpoint)
            except Exception as error:  # an SDK refuses its settings, such as a Bedrock with no region
                raise ModelError(f"{question.model} could not be asked: {error}") from error
            reply = await service.ask(question)
            reply = reply._replace(answer=reply.answer or whole_object(reply.text), shown=(question.prompt,))
            is_priced = reply.cost_usd is not None or not reply.tokens
            return reply if is_priced else reply._replace(cost_usd=price(question.model, reply.tokens or {}))

        return await self.cached((endpoint, replace(question, timeout=0)), call, read, meter)

    async def cached(
        self, request: object, call: Callable[[], Awaitable[Reply]], read: Callable[[Json], _T], meter: Meter
    ) -> _T:
        """For any way of getting a reply. `request` is all that the answer depends on. No error is cached."""
        import asyncio

        key = self._cache.key(request)
        # Equal requests share one answer. Otherwise the cache would keep one of several, and rescoring would differ.
        async with self._under_way.setdefault(key, asyncio.Lock()) if self._cache.is_read else asyncio.Lock():
            return await self._answer(key, call, read, meter)

    async def _answer(
        self, key: str, call: Callable[[], Awaitable[Reply]], read: Callable[[Json], _T], meter: Meter
    ) -> _T:
        if (answer := self._cache.get(key)) is not None:
            meter.usage += JudgeUsage(cached_calls=1)
            return read(answer)
        if refusal := self.budget.refusal:
            raise ModelError(f"not asked: {refusal}")
        reply = await call()
        self.budget.add(reply.cost_usd)
        unpriced = int(reply.cost_usd is None)
        meter.usage += JudgeUsage(calls=1, unpriced_calls=unpriced, token_usage=reply.tokens, cost_usd=reply.cost_usd)
        if reply.fault:
            raise ModelError(reply.fault)
        found = reply.answer if isinstance(reply.answer, dict) else last_object(reply.text, reply.shown)
        if (answer := self.redactor.value(found)) is None:
            raise ModelError(f"the reply has no verdict: {one_line(self.redactor.text(reply.text))!r}")
        result = read(answer)
        self._cache.put(key, answer)
        return result

    async def close(self) -> None:
        for service in self._services.values():
            await service.close()

    def _service(self, endpoint: Endpoint) -> "Service":
        if endpoint not in self._services:
            if endpoint.kind in ("openai", "openrouter"):
                from agent_eval_core.llm.openai_service import OpenAiService

                self._services[endpoint] = OpenAiService(endpoint, self.budget)
            else:
                from agent_eval_core.llm.anthropic_service import AnthropicService

                self._services[endpoint] = AnthropicService(endpoint, self.budget)
        return self._services[endpoint]
