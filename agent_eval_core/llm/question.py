"""What is asked of a model, and what comes back."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agent_eval_core.config.judges import VerdictFormat
from agent_eval_core.llm.ids import ModelId

Json = dict[str, Any]


class Image(NamedTuple):
    media_type: str
    base64: str


@dataclass(frozen=True, kw_only=True)
class Question:
    model: ModelId
    system: str
    prompt: str
    schema: Json
    """Of the answer: an object with every property required, no others allowed, and no numeric bounds."""
    tool: str
    """The name of the tool that takes the answer, where structured output is not to be had."""
    images: tuple[Image, ...] = ()
    format: VerdictFormat = "auto"
    max_tokens: int = 4096
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    repeat: tuple[int, ...] = ()
    """Tells apart, in the cache, questions that are asked again on purpose: the trial's and the sample's number."""


class Reply(NamedTuple):
    answer: Json | None
    text: str
    fault: str | None
    """Why the answer must not be used, such as a refusal."""
    tokens: dict[str, int] | None
    cost_usd: float | None = None
    """Only if the service says so."""


class ModelError(Exception):
    """There is no usable answer."""


def objects_in(text: str) -> Iterator[Json]:
    """The outermost JSON objects in a reply that may also hold prose or a code fence."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(text, start)
            yield found
        except (ValueError, RecursionError):
            position = start + 1
