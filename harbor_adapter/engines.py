"""The container engines that `--env` names: what each needs, and how its leftovers are removed."""

import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment
from harbor.environments.factory import EnvironmentFactory
from harbor.models.task.config import EnvironmentConfig as TaskEnvironment
from harbor.models.trial.config import EnvironmentConfig
from harbor.models.trial.paths import TrialPaths

from agent_eval_core.config.schema import Harbor
from agent_eval_core.errors import UsageError
from agent_eval_core.text import one_line
from harbor_adapter import pods

_KUBERNETES = "harbor_adapter.kubernetes:KubernetesEnvironment"
_COMMAND_SECONDS = 60


@dataclass(kw_only=True)
class Engine:
    name: str
    image: str
    settings: Harbor
    compose_files: list[Path]
    owner: str = ""
    """Stands for the run, in the names and labels of its containers."""
    lifetime: float = 0

    def check(self) -> None:
        if self.name == "kubernetes":
            return pods.Pods(self.settings.namespace).check(self.settings.secret)
        if self.name == "podman" and shutil.which("podman") and not _has_image(self.image):
            advice = f"build it in agent-eval's checkout with: podman build --tag {self.image} ."
            raise UsageError(f"podman has no image {self.image}, and cannot pull it; {advice}")
        try:
            EnvironmentFactory.run_preflight(type=self.name, kwargs=self._options)
        except SystemExit as error:
            raise UsageError(f"--env {self.name}: {error}") from None
        return None

    def environment(self, package: Path, config: dict[str, Any], folder: Path) -> BaseEnvironment:
        kind = {"import_path": _KUBERNETES} if self.name == "kubernetes" else {"type": self.name}
        (paths := TrialPaths(trial_dir=folder)).mkdir()
        return EnvironmentFactory.create_environment_from_config(
            EnvironmentConfig(**kind, kwargs=self._options, extra_docker_compose=self.compose_files),
            environment_dir=package / "environment",
            environment_name=self.owner,
            session_id=f"{self.owner}-{folder.parent.name}",
            trial_paths=paths,
            task_env_config=TaskEnvironment.model_validate(config["environment"]),
        )

    async def remove(self, environment: BaseEnvironment) -> None:
        """On Podman the container goes either way, and `delete` would take the user's image with it."""
        await environment.stop(delete=self.name != "podman")

    def sweep(self) -> None:
        """Removes the run's containers that a killed process, or a start that was cut short, left behind."""
        with suppress(Exception):
            if self.name == "kubernetes":
                pods.Pods(self.settings.namespace).delete_all(self.owner)
            elif self.name == "podman":
                self._remove(
                    ["podman", "ps", "--all", "--format", "{{.Names}}"], ["podman", "rm", "--force", "--time", "0"]
                )
                self._remove(["podman", "network", "ls", "--quiet"], ["podman", "network", "rm"])
            else:
                oc = ["oc", *(["--namespace", self.settings.namespace] if self.settings.namespace else [])]
                self._remove([*oc, "get", "pods", "--selector", "app=harbor", "--output", "name"], [*oc, "delete"])

    def explain(self, error: Exception) -> str:
        """Harbor's messages repeat the whole command before the cause."""
        said = str(error).rpartition("Stdout: ")[2] or (
            "it took too long" if isinstance(error, TimeoutError) else repr(error)
        )
        return one_line(said, 500)

    @property
    def _options(self) -> dict[str, Any]:
        own = {"secret": self.settings.secret, "owner": self.owner, "lifetime": self.lifetime}
        options = {"namespace": self.settings.namespace, **(own if self.name == "kubernetes" else {})}
        return {} if self.name == "podman" else options

    def _remove(self, listing: list[str], removing: list[str]) -> None:
        if names := [name for name in _run(listing).stdout.split() if f"{self.owner}-" in name]:
            _run([*removing, *names])


def _has_image(image: str) -> bool:
    pull = ["podman", "pull", "--quiet", image]
    return not _run(["podman", "image", "exists", image]).returncode or (
        not image.startswith("localhost/") and not _run(pull, None).returncode
    )


def _run(command: list[str], seconds: int | None = _COMMAND_SECONDS) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds)
