"""OpenAI, OpenRouter and any other server with chat completions."""

import os
from typing import Any

import openai

from agent_eval_core.budget import Budget
from agent_eval_core.llm.endpoints import Endpoint
from agent_eval_core.llm.question import Question, Reply
from agent_eval_core.llm.service import Service, timeout_of

_FAULTS = {
    "length": "the reply was cut off at max_tokens; raise provider_options.max_tokens",
    "content_filter": "the model refused",
    "error": "the provider failed while it replied",
}
_NO_COMPRESSION = {"plugins": [{"id": "context-compression", "enabled": False}]}
"""OpenRouter can cut the middle out of a prompt that does not fit."""


class OpenAiService(Service):
    sdk = openai

    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        super().__init__(budget)
        key = os.environ.get(f"{endpoint.kind.upper()}_API_KEY") or "none"
        self._client: Any = openai.AsyncOpenAI(api_key=key, base_url=endpoint.url, **self.client_options)
        self._limit_field = "max_tokens" if endpoint.kind == "openrouter" else "max_completion_tokens"
        self._always = _NO_COMPRESSION if endpoint.kind == "openrouter" else {}

    async def call(self, question: Question, *, as_tool: bool) -> Reply:
        images = [
            {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}
            for image in question.images
        ]
        content = [*images, {"type": "text", "text": question.prompt}] if images else question.prompt
        forced_tool = {
            "tools": [{"type": "function", "function": {"name": question.tool, "parameters": question.schema}}],
            "tool_choice": {"type": "function", "function": {"name": question.tool}},
        }
        schema = {"name": question.tool, "schema": question.schema, "strict": True}
        completion = await self._client.chat.completions.create(
            model=question.model.name,
            messages=[{"role": "system", "content": question.system}, {"role": "user", "content": content}],
            timeout=timeout_of(question),
            extra_body={**self._always, **question.extra_body},
            **{self._limit_field: question.max_tokens},
            **(forced_tool if as_tool else {"response_format": {"type": "json_schema", "json_schema": schema}}),
        )
        usage = completion.usage
        spent: dict[str, Any] = {"tokens": usage and _tokens(usage), "cost_usd": getattr(usage, "cost", None)}
        if not completion.choices:
            return Reply(None, "", f"the reply has no choices: {getattr(completion, 'error', '')}", **spent)
        message, ending = completion.choices[0].message, completion.choices[0].finish_reason
        text = message.tool_calls[0].function.arguments if message.tool_calls else message.content or ""
        return Reply(None, text, _FAULTS.get("content_filter" if message.refusal else ending), **spent)


def _tokens(usage: Any) -> dict[str, int]:
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0
    return {"input": (usage.prompt_tokens or 0) - cached, "output": usage.completion_tokens or 0, "cache_read": cached}
