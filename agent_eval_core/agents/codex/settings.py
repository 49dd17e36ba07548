"""Writes settings as the `-c key=value` arguments of Codex."""

import json
from collections.abc import Iterator
from typing import Any

import tomli_w

from agent_eval_core.agents.json_lines import Json


def overrides(settings: Json) -> list[str]:
    """A table is given leaf by leaf, since giving it whole would replace what an earlier argument set in it."""
    return [word for key, value in leaves(settings) for word in ("-c", f"{key}={_toml(value)}")]


def leaves(settings: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        # Codex splits a key at every dot, quoted or not, so a table with a dot in a name has to stay whole.
        if isinstance(value, dict) and value and not any("." in str(name) or "=" in str(name) for name in value):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def holds_null(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(holds_null, inner))


def _toml(value: Any) -> str:
    """tomli-w writes tables only as sections, and an argument needs them inline."""
    if isinstance(value, dict):
        pairs = (f"{json.dumps(str(key), ensure_ascii=False)}={_toml(item)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_toml, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
