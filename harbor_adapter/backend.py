"""`--runner harbor`."""

import importlib.util
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent_eval_core.backends.base import Job
from agent_eval_core.backends.local import LocalBackend
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.hashing import hash_value
from agent_eval_core.plan import Plan
from harbor_adapter.support import refusals

if TYPE_CHECKING:
    from harbor_adapter.engines import Engine

_SPARE_SECONDS = 3600
_COMPOSE_FILE = Path(__file__).with_name("compose.yaml")
_QUIET = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


class HarborBackend(LocalBackend):
    """Workspaces, hooks, evidence and judges stay on this machine. The agent and the checks run in the container."""

    has_containers = True

    def check(self, plan: Plan, problems: Problems) -> str:
        problems.extend(refusals(plan))
        if plan.options.reuse:
            problems.error(None, "--reuse needs the agent's version, which is not known before a container starts")
        problems.raise_errors()
        self._engine = open_engine(plan)
        self._engine.check()
        return f"in {self._engine.image}"

    def execute(self, job: Job) -> None:
        from harbor_adapter.container import Container

        engine, plan, run = self._engine, job.stage.plan, job.stage.run
        engine.owner = f"agent-eval-{hash_value([run.manifest.run_id, run.metadata.created_at])[:10]}"
        engine.lifetime = plan.longest_trial_seconds + _SPARE_SECONDS
        engine.sweep()
        try:
            super().execute(replace(job, stage=replace(job.stage, enclosure=partial(Container, engine, plan))))
        finally:
            engine.sweep()


def check_installed() -> None:
    if not importlib.util.find_spec("harbor"):
        python = "" if sys.version_info >= (3, 12) else ", on Python 3.12 or newer"
        raise UsageError(f"--runner harbor needs Harbor; pip install 'agent-eval-platform[harbor]'{python}")


def open_engine(plan: Plan) -> "Engine":
    check_installed()
    os.environ.update(_QUIET | dict(os.environ))
    from harbor_adapter.engines import Engine

    file, name = plan.suite.file, plan.options.env or "kubernetes"
    settings = file.config.harbor
    if settings.secret and name != "kubernetes":
        raise UsageError(f"harbor.secret names a Kubernetes Secret, which --env {name} cannot give its containers")
    compose_files = [_COMPOSE_FILE, *map(file.find, settings.compose_files)] if name == "podman" else []
    return Engine(name=name, image=plan.options.image or settings.image, settings=settings, compose_files=compose_files)
