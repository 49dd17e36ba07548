"""What calling one model service has in common with calling another."""

import re
from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any

import httpx2

from agent_eval_core.budget import Budget
from agent_eval_core.llm.ids import ModelId
from agent_eval_core.llm.limiter import NOT_SENT, LimitedClient, unreachable
from agent_eval_core.llm.question import ModelError, Question, Reply
from agent_eval_core.text import one_line

_RETRIES = 4
_CONNECT_SECONDS = 5
_REFUSES_SCHEMA = re.compile(
    r"output_config|output.format|response_format|json_schema|structured.output", re.IGNORECASE
)
_TOO_LARGE = re.compile(r"too (long|large)|context.(length|size|window)|maximum context", re.IGNORECASE)


def timeout_of(question: Question) -> httpx2.Timeout:
    return httpx2.Timeout(question.timeout, connect=_CONNECT_SECONDS)


class Service(ABC):
    """One shared client. The SDK's retries are the only ones."""

    sdk: ModuleType

    def __init__(self, budget: Budget) -> None:
        self.client_options: dict[str, Any] = {
            "http_client": LimitedClient(lambda: budget.refusal),
            "max_retries": _RETRIES,
        }
        self._needs_tool: set[ModelId] = set()

    @abstractmethod
    async def call(self, question: Question, *, as_tool: bool) -> Reply: ...

    async def close(self) -> None:
        await self.client_options["http_client"].aclose()

    async def ask(self, question: Question) -> Reply:
        try:
            return await self._call_in_a_known_format(question)
        except self.sdk.APIStatusError as error:
            raise self._refused(question, error.response) from error
        except self.sdk.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ReadTimeout):
                raise ModelError(f"{question.model} gave no answer within {question.timeout:g} s") from error
            raise ModelError(unreachable(error.request, error.__cause__ or error)) from error
        except Exception as error:  # the cloud SDKs' login errors, or a reply that is not the API's
            raise ModelError(f"{question.model} could not be asked: {type(error).__name__}: {error}") from error

    async def _call_in_a_known_format(self, question: Question) -> Reply:
        if question.format == "tool" or (question.format == "auto" and question.model in self._needs_tool):
            return await self.call(question, as_tool=True)
        try:
            return await self.call(question, as_tool=False)
        except self.sdk.APIStatusError as error:
            is_refused = error.status_code in (400, 404, 422) and _REFUSES_SCHEMA.search(error.response.text)
            if question.format != "auto" or not is_refused:
                raise
        self._needs_tool.add(question.model)
        return await self.call(question, as_tool=True)

    def _refused(self, question: Question, response: httpx2.Response) -> ModelError:
        if NOT_SENT in response.headers:
            return ModelError(f"not asked: {response.text}")
        said = f"HTTP {response.status_code}: {one_line(response.text, 2000)}"
        if response.status_code == 413 or (response.status_code == 400 and _TOO_LARGE.search(response.text)):
            return ModelError(
                f"the evidence is too large for {question.model} ({len(question.prompt):,} characters); {said}"
            )
        return ModelError(f"{question.model} answered {said}")
