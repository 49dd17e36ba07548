"""Points agents and judges at the job's model. In a pod that is the sidecar, and the keys are its placeholders."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evalhub_adapter.spec import JobSpec

_SECRETS = "/var/run/secrets/model"


def model_variables(spec: JobSpec, *, uses_model_url: bool) -> dict[str, str]:
    """A secret's `<name>_api-key` and `<name>_url` give another upstream: `<NAME>_API_KEY` and `<NAME>_BASE_URL`."""
    folder = Path(os.environ.get("AGENT_EVAL_MODEL_SECRETS", _SECRETS))
    files = {path.name: path.read_text().strip() for path in folder.glob("[!.]*") if path.is_file()}
    variables = {"HF_TOKEN": files["hf-token"]} if "hf-token" in files else {}
    if uses_model_url:
        for name in ("anthropic", "openai"):
            variables |= _upstream(name, spec.model.url, files.get("api-key"))
    for file, key in files.items():
        if (name := file.removesuffix("_api-key")) != file:
            variables |= _upstream(name, files.get(f"{name}_url") or spec.model.url, key)
    return variables


def _upstream(name: str, url: str, key: str | None) -> Mapping[str, str]:
    prefix, url = re.sub(r"\W", "_", name).upper(), url.rstrip("/")
    if prefix == "ANTHROPIC":
        # The sidecar swaps a bearer token, but passes an x-api-key on as it is.
        has_login = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
        login = {"ANTHROPIC_AUTH_TOKEN": key or "none", "ANTHROPIC_API_KEY": ""} if key or not has_login else {}
        return {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), **login}
    if prefix == "OPENAI" and not re.search(r"/v\d\w*(/|$)", url):
        url += "/v1"
    return {f"{prefix}_BASE_URL": url, f"{prefix}_API_KEY": key or os.environ.get(f"{prefix}_API_KEY") or "none"}
