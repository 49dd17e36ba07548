"""The field types and the base class that the config models share."""

import os
import re
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from agent_eval_core.config.documents import plain

MAX_NAME_BYTES = 200
"""Of a folder's name. File systems allow 255, and the harness adds prefixes."""


class Block(BaseModel):
    """A mapping in the config. Unknown keys are reported by `config.keys`, which can tell a typo from an extra."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @field_validator("*", mode="wrap")
    @classmethod
    def _number_is_as_meant(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """`timeout: off` must not mean 0 seconds, nor `trials: 010` eight."""
        value = validate(given)
        if isinstance(value, int | float) and not isinstance(value, bool):
            if isinstance(plain(given), bool):
                raise ValueError(f"must be a number, not {given}")
            if isinstance(given, int) and re.fullmatch(r"0\d+", str(given)) and int(str(given)) != value:
                raise ValueError(f"{given} is octal for {plain(given)}; leave out the leading zero")
        return value


def _scalar_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def one_segment(name: str) -> str:
    if name in {".", ".."} or re.search(r"[/\\\x00-\x1f]", name) or len(os.fsencode(name)) > MAX_NAME_BYTES:
        raise ValueError(f"{name!r} cannot be used as a folder name")
    return name


def _stays_inside(path: str) -> str:
    parsed = PurePosixPath(path)
    if parsed.is_absolute() or ".." in parsed.parts or "\0" in path:
        raise ValueError(f"{path!r} must be a relative path without '..'")
    return str(parsed)


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("must not be blank, or hold a NUL")
    return text


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _fits_environment(env: dict[str, str | None]) -> dict[str, str | None]:
    for name, value in env.items():
        if not name or "=" in name or "\0" in f"{name}{value}":
            raise ValueError(f"{name!r} cannot be set: a name holds no '=', and a value no NUL")
    return env


def _ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("must be [low, high] with low below high")
    return bounds


Text = Annotated[str, BeforeValidator(_scalar_as_text)]
Segment = Annotated[Text, AfterValidator(one_segment)]
InnerPath = Annotated[Text, Field(min_length=1), AfterValidator(_stays_inside)]
Words = Annotated[Text, AfterValidator(_not_blank)]
SafePath = Annotated[Words, AfterValidator(_with_slashes), AfterValidator(_stays_inside)]
Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Share = Annotated[float, Field(ge=0, le=1)]
Env = Annotated[dict[Text, Text | None], AfterValidator(_fits_environment)]
Data = Annotated[dict[str, Any], BeforeValidator(plain)]
