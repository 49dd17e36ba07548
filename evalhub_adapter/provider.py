"""The provider definition that EvalHub loads."""

import shlex
import sys
from importlib import resources
from typing import Any

import yaml

PROVIDER_ID = "agent-eval"
BENCHMARK_ID = "skill-eval"
GATE_METRIC = "gate_passed"


def definition(*, local: bool = False, image: str | None = None) -> str:
    provider: dict[str, Any] = yaml.safe_load(resources.files(__package__).joinpath("provider.yaml").read_bytes())
    if local:
        provider["runtime"] = {"local": {"command": shlex.join([sys.executable, "-P", "-m", __package__])}}
    elif image:
        provider["runtime"]["k8s"]["image"] = image
    return yaml.safe_dump(provider, sort_keys=False, width=120)
