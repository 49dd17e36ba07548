"""Hashes of content, never of location."""

import hashlib
import json
from pathlib import Path

_CHUNK = 2**16


def hash_value(value: object) -> str:
    with_text_keys = json.loads(json.dumps(value, default=str))  # YAML's keys may mix types, which cannot be sorted
    text = json.dumps(with_text_keys, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hash_bytes(text.encode(errors="surrogatepass"))


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def hash_file(path: str | Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    return digest.hexdigest()[:16]
