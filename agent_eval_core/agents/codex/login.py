"""Gives Codex a home of its own that keeps one part of the user's set-up: the way to the model."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import tomli_w

from agent_eval_core.agents.codex.settings import leaves
from agent_eval_core.agents.environment import AWS, COMMON, selected
from agent_eval_core.agents.json_lines import Json, as_object, as_text

_LOGIN_SETTINGS = (
    *("model_provider", "model_providers", "openai_base_url", "chatgpt_base_url"),
    *("forced_login_method", "forced_chatgpt_workspace_id", "analytics"),
)
_VARIABLES = (*COMMON, "OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE")
_CREDENTIALS = "auth.json"
_HIDDEN_FROM_HOME = (".agents", ".codex")


class Login:
    def __init__(self, given: Mapping[str, str], settings: Json) -> None:
        """`given` and `settings` are the config's own variables and settings."""
        self._given, self._available = given, {**os.environ, **given}
        self._home = Path(self._available.get("HOME") or Path.home()).absolute()
        self._folder = Path(self._available.get("CODEX_HOME") or self._home / ".codex").absolute()
        self._config = self._user_config()
        self._settings = dict(leaves(self._config)) | dict(leaves(settings))

    def move_into(self, scratch: Path) -> dict[str, str]:
        """Sets up the homes under `scratch`, and gives the environment that points to them."""
        home, codex_home, temporary = scratch / "home", scratch / "codex", scratch / "tmp"
        for folder in (home, codex_home, temporary):
            folder.mkdir()
        # Codex finds skills under HOME whatever CODEX_HOME is. The agent's commands still need the rest of it.
        with suppress(OSError):
            for entry in self._home.iterdir():
                if entry.name not in _HIDDEN_FROM_HOME:
                    (home / entry.name).symlink_to(entry)
        env = selected(self._available, self._variable_names()) | {"TMPDIR": str(temporary), **self._given}
        if (self._folder / _CREDENTIALS).exists():
            # A link, so that a renewed token reaches the user's file: the old one stops working.
            (codex_home / _CREDENTIALS).symlink_to(self._folder / _CREDENTIALS)
        elif key := env.get("OPENAI_API_KEY"):
            env.setdefault("CODEX_API_KEY", key)
        (codex_home / "config.toml").write_text(tomli_w.dumps(self._config), encoding="utf-8")
        return env | {"HOME": str(home), "CODEX_HOME": str(codex_home)}

    def source(self) -> str | None:
        """Where the way to the model comes from, if there is one."""
        if (self._folder / _CREDENTIALS).exists():
            return _CREDENTIALS
        keys = (name for name in ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY") if self._available.get(name))
        provider = as_text(self._settings.get("model_provider"))
        return next(keys, f"the provider {provider}" if provider not in ("", "openai") else None)

    def _user_config(self) -> Json:
        try:
            config = tomllib.loads((self._folder / "config.toml").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            config = {}
        config |= as_object(as_object(config.get("profiles")).get(as_text(config.get("profile"))))
        if url := self._available.get("OPENAI_BASE_URL"):
            config["openai_base_url"] = url
        return {key: config[key] for key in _LOGIN_SETTINGS if key in config}

    def _variable_names(self) -> Iterator[str]:
        """With those that the chosen provider reads."""
        yield from _VARIABLES
        provider = as_text(self._settings.get("model_provider"))
        if "bedrock" in provider:
            yield from AWS
        prefix = f"model_providers.{provider}."
        for key, value in self._settings.items():
            if key.startswith((f"{prefix}env_key", f"{prefix}env_http_headers.")):
                yield as_text(value)
