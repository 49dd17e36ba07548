"""The part of the user's own set-up that a trial keeps: the way to the model."""

import os
from pathlib import Path

from agent_eval_core.agents.environment import AWS, COMMON, selected
from agent_eval_core.agents.json_lines import Json, as_object, load_object_or_nothing

LOGIN_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "modelOverrides"),
)
_VARIABLES = (
    *COMMON,
    *("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_API_KEY_HELPER_TTL_MS"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE"),
    *("CLAUDE_CODE_SKIP_BEDROCK_AUTH", "CLAUDE_CODE_SKIP_VERTEX_AUTH", "CLAUDE_CODE_SKIP_FOUNDRY_AUTH"),
    *("CLOUD_ML_REGION", "VERTEX_REGION_*", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
    *("CLOUDSDK_CONFIG", "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE"),
    *("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "CLAUDE_CODE_MAX_RETRIES", "API_TIMEOUT_MS"),
    *("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
    *("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"),
    "IS_SANDBOX",
)
_CLOUDS = {"CLAUDE_CODE_USE_BEDROCK": AWS, "CLAUDE_CODE_USE_MANTLE": AWS, "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_*",)}


def config_folder(env: dict[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home(), ".claude"))


def variables_in(settings: Json) -> dict[str, str]:
    """The `env` of a settings file."""
    given = as_object(settings.get("env")).items()
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in given
        if value is not None
    }


class Login:
    """The stored credentials stay where they are, so that the keychain and token renewal work as usual."""

    def __init__(self) -> None:
        user_settings = load_object_or_nothing(config_folder(dict(os.environ)) / "settings.json")
        self.settings = {key: user_settings[key] for key in LOGIN_SETTINGS if key in user_settings}
        self.variables = variables_in(user_settings)

    def environment(self, given: dict[str, str]) -> dict[str, str]:
        """What is inherited, with `given` over it. As in Claude Code itself, user settings beat the shell."""
        available = {**os.environ, **self.variables, **given}
        clouds = (names for switch, names in _CLOUDS.items() if available.get(switch, "") not in ("", "0", "false"))
        return selected(available, sum(clouds, _VARIABLES)) | given
