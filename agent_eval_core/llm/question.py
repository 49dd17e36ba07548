"""What is asked of a model, and what comes back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agent_eval_core.config.judges import VerdictFormat
from agent_eval_core.llm.ids import ModelId

Json = dict[str, Any]
LONGEST_PROMPT = 3_000_000
"""In characters. It is about what a context window of a million tokens holds."""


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
    timeout: float = 600
    """Seconds for each attempt."""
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
    shown: tuple[str, ...] = ()
    """What the model had before it. An object that `text` only quotes from there is not its answer."""


class ModelError(Exception):
    """There is no usable answer."""


def check_size(prompt: str) -> None:
    if len(prompt) > LONGEST_PROMPT:
        raise ModelError(
            f"the evidence is too large: the prompt has {len(prompt):,} characters, and the limit is {LONGEST_PROMPT:,}"
        )


def whole_object(text: str) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text, strict=False), dict):
            return found
    return None


def last_object(text: str, unless_in: Iterable[str] = ()) -> Json | None:
    """An object that is only quoted from one of `unless_in` does not count: the agent may have planted it there."""
    found = [(each, _unspaced(spelling)) for each, spelling in _spelled_objects(text)]
    for source in map(_unspaced, unless_in if found else ()):
        found = [(each, spelling) for each, spelling in found if spelling not in source]
    return found[-1][0] if found else None


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _spelled_objects(text: str) -> Iterator[tuple[Json, str]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(text, start)
            yield found, text[start:position]
        except (ValueError, RecursionError):
            position = start + 1
