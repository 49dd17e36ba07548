"""Finds keys that the models do not know, and tells typos from harmless extras."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from agent_eval_core.config.fields import Block
from agent_eval_core.config.judges import Judge, Threshold
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem, did_you_mean, near_miss

_TOO_COMMON = ("type", "name", "description", "agent")


def child_key(key: str, part: object, value: Any) -> str:
    """The key of an entry, for messages: `execution.timeout`, `outputs[0]`, or by name `judges[tone]`."""
    if not isinstance(part, int):
        return f"{key}.{part}" if key else str(part)
    label = value.get("name") if key == "judges" and isinstance(value, dict) else None
    return f"{key}[{label or part}]"


def unknown_keys(data: Any, annotation: Any, key: str = "") -> Iterator[Problem]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        for alternative in arguments:
            yield from unknown_keys(data, alternative, key)
    elif origin is list and isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown_keys(item, arguments[0], child_key(key, index, item))
    elif origin is dict and isinstance(data, dict):
        for name, item in data.items():
            yield from unknown_keys(item, arguments[1], f"{key}.{name}")
    elif isinstance(data, dict) and isinstance(annotation, type) and issubclass(annotation, Block):
        known = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        for name, item in data.items():
            place = child_key(key, str(name), item)
            if name in known:
                yield from unknown_keys(item, known[name], place)
            elif annotation is Judge and name in (*Threshold.model_fields, "threshold", "thresholds"):
                yield Problem(f"sets no limit here; move it to thresholds.{data.get('name', '<judge>')}", place)
            elif near_miss(str(name), known) or annotation is Threshold:
                yield Problem(f"unknown key{did_you_mean(str(name), known)}", place)
            else:
                yield Problem(f"unknown key; it has no effect{_where_it_belongs(str(name))}", place, is_warning=True)


def _where_it_belongs(name: str) -> str:
    """A key that is known elsewhere was probably indented wrongly."""
    blocks: dict[str, type[Block]] = {"at the top level": EvalConfig, "under thresholds.<judge>": Threshold}
    for key, field in EvalConfig.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Block):
            blocks[f"under {key}"] = field.annotation
    homes = [home for home, block in blocks.items() if name in block.model_fields]
    return f" here, but is known {' and '.join(homes)}" if homes and name not in _TOO_COMMON else ""
