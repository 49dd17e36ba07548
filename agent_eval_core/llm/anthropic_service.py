"""Claude, from Anthropic, Vertex or Bedrock."""

import os
from typing import Any

import anthropic

from agent_eval_core.budget import Budget
from agent_eval_core.llm.endpoints import Endpoint
from agent_eval_core.llm.question import Question, Reply
from agent_eval_core.llm.service import Service, timeout_of

_FAULTS = {
    "max_tokens": "the reply was cut off at max_tokens; raise provider_options.max_tokens",
    "model_context_window_exceeded": "the evidence is too large: the reply was cut off by the context window",
    "refusal": "the model refused",
    "schema_enforcement_failed": "the model could not answer in the form asked for",
}


class AnthropicService(Service):
    sdk = anthropic

    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        super().__init__(budget)
        options = {**self.client_options, "base_url": endpoint.url}
        self._client: Any
        if endpoint.kind == "vertex":
            region = os.environ.get("CLOUD_ML_REGION") or "us-east5"
            token = os.environ.get("GCP_SA_ACCESS_TOKEN") or None
            self._client = anthropic.AsyncAnthropicVertex(region=region, access_token=token, **options)
        elif endpoint.kind == "bedrock":
            self._client = anthropic.AsyncAnthropicBedrock(**options)
        else:
            self._client = anthropic.AsyncAnthropic(**options)

    async def call(self, question: Question, *, as_tool: bool) -> Reply:
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
            for image in question.images
        ]
        forced_tool = {
            "tools": [{"name": question.tool, "description": "Gives the answer.", "input_schema": question.schema}],
            "tool_choice": {"type": "tool", "name": question.tool},
        }
        message = await self._client.messages.create(
            model=question.model.name,
            max_tokens=question.max_tokens,
            system=question.system,
            messages=[{"role": "user", "content": [*images, {"type": "text", "text": question.prompt}]}],
            timeout=timeout_of(question),
            extra_body=question.extra_body or None,
            **(
                forced_tool
                if as_tool
                else {"output_config": {"format": {"type": "json_schema", "schema": question.schema}}}
            ),
        )
        usage = message.usage
        return Reply(
            answer=next((block.input for block in message.content if block.type == "tool_use"), None),
            text="".join(block.text for block in message.content if block.type == "text"),
            fault=_FAULTS.get(message.stop_reason),
            tokens=usage
            and {
                "input": usage.input_tokens or 0,
                "output": usage.output_tokens or 0,
                "cache_read": usage.cache_read_input_tokens or 0,
                "cache_create": usage.cache_creation_input_tokens or 0,
            },
        )
