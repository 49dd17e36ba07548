"""Makes names and text acceptable to MLflow and to the databases behind it."""

import hashlib
import json
import math
import re
from typing import Any

LONGEST_KEY = 250
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean(text: str, longest: int | None = None) -> str:
    text = _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)
    return text if longest is None or len(text) <= longest else f"{text[: longest - 1]}…"


def clean_value(value: Any) -> Any:
    """As strict JSON can hold it."""
    if isinstance(value, dict):
        return {clean(str(name)): clean_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(clean_value, value))
    is_plain = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else clean(str(value))


def name(text: str, longest: int = LONGEST_KEY) -> str:
    """Two different names never become the same."""
    return _marked(clean(text), text, longest)


def key(text: str, longest: int = LONGEST_KEY) -> str:
    """For a metric, a param or a tag, whose characters are restricted."""
    parts = (re.sub(r"[^\w .:-]", "_", part) if part.strip(".") else "_" for part in text.split("/"))
    return _marked(re.sub(r"^\.\.", "_", "/".join(parts)), text, longest)


def digest(*values: object) -> str:
    """32 hex digits, as a trace id has."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def _marked(accepted: str, original: str, longest: int) -> str:
    is_unchanged = accepted == original and len(original) <= longest
    return original if is_unchanged else f"{accepted[: longest - 7]}-{digest(original)[:6]}"
