"""The environment that Harbor lacks: `harbor run --env harbor_adapter.kubernetes:KubernetesEnvironment`."""

import asyncio
import io
import os
import re
import shlex
import tarfile
import tempfile
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

from agent_eval_core import trees
from agent_eval_core.hashing import hash_value
from agent_eval_core.redaction import is_credential_name
from harbor_adapter import homecoming, places, pods

_CHUNK = 2**18
_KEPT_BYTES = 2**20
_USUAL_LIFETIME = 6 * 3600
_MODEL_VARIABLES = ("ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "AWS_")


class KubernetesEnvironment(BaseEnvironment):
    """Every command runs as the pod's one user, who is not root."""

    def __init__(
        self,
        *arguments: Any,
        namespace: str | None = None,
        secret: str | None = None,
        owner: str = "harbor",
        lifetime: float = _USUAL_LIFETIME,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        self._pods, self._secret, self._is_over = pods.Pods(namespace), secret, threading.Event()
        stem = re.sub(r"[^a-z0-9]+", "-", self.session_id.lower())[:40].strip("-")
        self._name = f"{stem}-{hash_value(self.session_id)[:8]}"
        task = self.task_env_config
        sizes = {"cpu": task.cpus and str(task.cpus), "memory": task.memory_mb and f"{task.memory_mb}Mi"}
        known = {kind: size for kind, size in sizes.items() if size}
        self._pod = pods.pod(
            self._name, task.docker_image, secret=secret, owner=owner, lifetime=float(lifetime), sizes=known
        )

    @staticmethod
    def type() -> str:
        return "kubernetes"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities()

    def _validate_definition(self) -> None:
        if not self.task_env_config.docker_image:
            raise ValueError("the task needs a docker_image: nothing is built on Kubernetes")

    async def start(self, force_build: bool) -> None:
        self._pods.create(self._pod)  # not in a thread, so that no cancelled start can create it after `stop`
        await asyncio.to_thread(self._pods.wait_until_running, self._name, self._is_over)
        await self.ensure_dirs([places.AGENT_LOGS, places.VERIFIER_LOGS, "/logs/artifacts"], chmod=False)
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        self._is_over.set()
        await asyncio.to_thread(self._pods.delete, self._name)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        """The script goes in on stdin: a command line would stand in the API server's audit log."""
        variables = {
            name: value for name, value in (self._merge_env(env) or {}).items() if not self._is_the_secrets(name)
        }
        lines = [f"export {shlex.quote(f'{name}={value}')}" for name, value in variables.items()]
        folder = shlex.quote(cwd or self.task_env_config.workdir or ".")
        script = os.fsencode("\n".join([*lines, f"cd {folder} || exit", command]))
        kept = (bytearray(), bytearray())
        running = self._execute(
            f'script=$(head -c {len(script)}); eval "$script" </dev/null',
            [script],
            *(partial(_keep_end, each) for each in kept),
        )
        code = await asyncio.wait_for(running, timeout_sec)
        return ExecResult(
            stdout=kept[0].decode(errors="replace"), stderr=kept[1].decode(errors="replace"), return_code=code
        )

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        with open(source_path, "rb") as file:
            await self._upload(
                file, f"mkdir -p {shlex.quote(os.path.dirname(target_path))} && cat >{shlex.quote(target_path)}"
            )

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w") as tar:
                for entry in trees.entries(source_dir):
                    tar.add(entry.path, entry.name)
            folder = shlex.quote(target_dir)
            await self._upload(file, f"mkdir -p {folder} && tar -xmif - -C {folder} --no-same-owner")

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        Path(target_path).parent.mkdir(parents=True, exist_ok=True)
        with open(target_path, "wb") as file:
            await self._transfer(f"cat {shlex.quote(source_path)}", (), file.write)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        with tempfile.NamedTemporaryFile() as file:
            await self._transfer(f"tar -cf - --hard-dereference -C {shlex.quote(source_dir)} .", (), file.write)
            file.flush()
            homecoming.unpack(Path(file.name), Path(target_dir))

    def _is_the_secrets(self, name: str) -> bool:
        """With a Secret, the caller's own keys to a model stay at home."""
        return bool(self._secret) and name.startswith(_MODEL_VARIABLES) and is_credential_name(name)

    async def _upload(self, file: BinaryIO, script: str) -> None:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        await self._transfer(f"head -c {size} | {{ {script}; }}", iter(partial(file.read, _CHUNK), b""), lambda _: None)

    async def _transfer(self, script: str, stdin: Iterable[bytes], stdout: Callable[[bytes], object]) -> None:
        errors = bytearray()
        if await self._execute(script, stdin, stdout, partial(_keep_end, errors)):
            raise OSError(f"a file could not be copied: {errors.decode(errors='replace')}")

    async def _execute(self, script: str, stdin: Iterable[bytes], *sinks: Callable[[bytes], object]) -> int:
        return await asyncio.to_thread(self._pods.execute, self._name, script, stdin, sinks, self._is_over)


def _keep_end(kept: bytearray, more: bytes) -> None:
    kept += more
    del kept[:-_KEPT_BYTES]
