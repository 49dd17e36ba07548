"""The config's `env` maps, and the credentials that they and the caller bring."""

import os
from collections.abc import Mapping

from agent_eval_core.config.fields import Env
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.redaction import Redactor, is_credential_name, password_in


def resolve_env(env: Env, caller: Mapping[str, str]) -> dict[str, str]:
    """A value that starts with `$` names one of the caller's variables, and is dropped if that is not set."""
    values = {name: caller.get(value[1:]) if value and value[0] == "$" else value for name, value in env.items()}
    return {name: value for name, value in values.items() if value is not None}


def redactor_for(file: ConfigFile, login_variables: Mapping[str, str] | None = None) -> Redactor:
    """With `API_KEY: $MINE` in the config, MINE is a credential too."""
    config = file.config
    runners = [config.runner, *(step.runner for step in config.execution.steps if step.runner)]
    runners += [judge.agent.runner for judge in config.judges if judge.agent]
    maps = [config.execution.env, *(step.env for step in config.execution.steps), *(runner.env for runner in runners)]
    aliased = [value[1:] for env in maps for name, value in env.items() if value and is_credential_name(name)]
    in_settings = [value for runner in runners for value in runner.credentials]
    aliased += [value[1:] for value in in_settings if value.startswith("$")]
    written = {f"SETTINGS_SECRET_{n}": value for n, value in enumerate(in_settings, 1) if not value.startswith("$")}
    if password := password_in((config.mlflow and config.mlflow.tracking_uri) or ""):
        written["MLFLOW_URI_PASSWORD"] = password
    literals = (value for value in file.literals() if value not in in_settings)
    return Redactor.for_environment({**(login_variables or {}), **os.environ, **written}, literals, also=aliased)
