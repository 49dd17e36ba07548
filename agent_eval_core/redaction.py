"""Keeps the caller's credentials out of everything that is stored or sent."""

import copy
import json
import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

_CREDENTIAL_NAME = re.compile(
    r"TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|AUTHORIZATION|CONNECTION_STRING|WEBHOOK"
    r"|(^|_)(KEYS?|AUTH|PASS|PAT|COOKIE|JWT|BEARER|DSN|CUSTOM_HEADERS)(_|$)|_PWD$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_SHORTEST = 8
_CHUNK = 2**16


def marker(name: str) -> str:
    return f"[REDACTED:{name}]"


def is_credential_name(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def reveal(data: bytes, secrets: Mapping[str, str], *, is_json: bool = False) -> bytes:
    """Puts each of `secrets` back where its variable's marker stands."""
    for name, secret in secrets.items():
        data = data.replace(marker(name).encode(), os.fsencode(json.dumps(secret)[1:-1] if is_json else secret))
    return data


def password_in(value: str) -> str | None:
    match = _PASSWORD_IN_URL.search(value)
    return match[1] if match else None


def without_password(url: str) -> str:
    """For storing. The user's name stays, because it is needed to connect again."""
    return url.replace(f":{password}@", "@", 1) if (password := password_in(url)) else url


def without_login(url: str) -> str:
    """For showing. The user's name goes too, because it can be a token."""
    host = urlsplit(url).netloc
    return url.replace(host, host.rpartition("@")[2], 1)


def _is_path(value: str) -> bool:
    """A base64 key can start with a slash too, so the path's first folder has to exist."""
    return value.startswith(("~/", "./", "../")) or (
        value.startswith("/") and os.path.exists("/" + value.split("/")[1])
    )


class Redactor:
    """Replaces credentials by a marker that names their variable, and notes in `found` which it met."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self.secrets = secrets
        """By the name of their variable."""
        self.found: set[str] = set()
        spellings = {
            os.fsencode(spelling): name
            for name, secret in sorted(secrets.items(), reverse=True)
            for spelling in (secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
        }
        self._names_by_value = dict(sorted(spellings.items(), key=lambda item: -len(item[0])))

    @classmethod
    def for_environment(
        cls, environment: Mapping[str, str], literals: Iterable[str] = (), also: Container[str] = ()
    ) -> "Redactor":
        """`literals` are values written in the config, which are no secret. `also` names further credentials."""
        public = set(literals)
        secrets = {}
        for name, value in environment.items():
            secret = password_in(value) or (value.strip() if is_credential_name(name) or name in also else "")
            is_harmless = len(secret) < _SHORTEST or re.fullmatch(r"[-\d.]+", secret) or _is_path(secret)
            if not is_harmless and not public.intersection((secret, value)):
                secrets[name] = secret
        return cls(secrets)

    def extended(self, more: Iterable[tuple[str, str]]) -> "Redactor":
        """With `more` names and values. A name's further values become `NAME#2` and so on, so none is forgotten."""
        secrets, known, counts = dict(self.secrets), set(self.secrets.values()), Counter[str]()
        counts.update(name.partition("#")[0] for name in secrets)
        for name, secret in more:
            if secret not in known:
                known.add(secret)
                counts[variable := name.partition("#")[0]] += 1
                secrets[f"{variable}#{counts[variable]}" if counts[variable] > 1 else variable] = secret
        return Redactor(secrets) if len(secrets) > len(self.secrets) else self

    def fresh(self) -> "Redactor":
        """One for the same credentials that has found nothing yet."""
        twin = copy.copy(self)
        twin.found = set()
        return twin

    def data(self, data: bytes) -> bytes:
        for value, name in self._names_by_value.items():
            if value in data:
                self.found.add(name)
                data = data.replace(value, marker(name).encode())
        return data

    def text(self, text: str) -> str:
        """Also mends lone surrogates, which no file format of ours can hold."""
        return self.data(text.encode(errors="replace")).decode(errors="replace")

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if type(value) is str else value

    def copy(self, source: str | Path, destination: str | Path) -> None:
        with open(source, "rb", buffering=0) as reader, open(destination, "wb") as writer:
            self._stream(reader, writer)

    def _stream(self, reader: BinaryIO, writer: BinaryIO) -> None:
        longest = len(next(iter(self._names_by_value), b""))
        held = b""
        while chunk := reader.read(_CHUNK):
            data = held + chunk
            cut = self._cut_between_secrets(data, max(len(data) - longest, 0)) if len(chunk) == _CHUNK else 0
            writer.write(self.data(data[:cut]))
            held = data[cut:]
        writer.write(self.data(held))

    def _cut_between_secrets(self, data: bytes, cut: int) -> int:
        for value in self._names_by_value:
            start = data.find(value, max(cut - len(value) + 1, 0), cut + len(value) - 1)
            if start >= 0:
                return start
        return cut
