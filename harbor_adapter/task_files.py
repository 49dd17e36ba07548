"""The side of a task package that the agent's container gets. Nothing here comes from annotations or judges."""

import io
import json
import os
import re
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from agent_eval_core.interception import guard_main
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.plan import Plan
from agent_eval_core.shipping.contents import agents_files
from agent_eval_core.workspaces.project_files import ProjectFiles
from harbor_adapter import places

_ARCHIVE = "workspace.tar"
_SETUP_SECONDS = 600


def write_environment(folder: Path, plan: Plan, sitting: Sitting, files: Mapping[str, bytes | None]) -> None:
    """As one archive. Harbor would build a Dockerfile among loose files, and give them all to root."""
    (folder / "environment").mkdir(parents=True)
    with tarfile.open(folder / "environment" / _ARCHIVE, "w") as tar:
        for name in sorted(os.listdir(sitting.path)):
            tar.add(sitting.path / name, f"{places.WORKSPACE[1:]}/{name}", filter=_unowned)
        for place, source in _scripts(plan, sitting):
            tar.add(source, place[1:], filter=_unowned)
        add_files(tar, files)


def add_files(tar: tarfile.TarFile, files: Mapping[str, bytes | None]) -> None:
    for place, content in files.items():
        entry = tarfile.TarInfo(place[1:])
        entry.mode, entry.size = (0o755, 0) if content is None else (0o644, len(content))
        entry.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
        tar.addfile(entry, io.BytesIO(content or b""))


def unpacking(archive: str) -> str:
    """Shell code. It does nothing the second time."""
    return f"[ ! -e {archive} ] || {{ tar -xmf {archive} -C / --no-same-owner && rm -f {archive}; }}"


def task_config(plan: Plan, name: str, image: str) -> dict[str, Any]:
    suite, settings = plan.suite, plan.suite.config.harbor
    sizes = {key: value for key, value in (("cpus", settings.cpus), ("memory_mb", settings.memory_mb)) if value}
    setup = {"command": unpacking(f"{places.WORKSPACE}/{_ARCHIVE}"), "timeout_sec": _SETUP_SECONDS, "retries": 1}
    return {
        "schema_version": "1.4" if suite.config.execution.steps else "1.3",
        "task": {
            "name": "/".join(map(_name_part, (suite.file.eval_name, name))),
            "description": " ".join(suite.config.description.split())[:120],
        },
        "environment": {"docker_image": image, "workdir": places.WORKSPACE, **sizes, "healthcheck": setup},
    }


def as_toml(config: dict[str, Any]) -> str:
    return tomli_w.dumps(json.loads(json.dumps(config)))


def _scripts(plan: Plan, sitting: Sitting) -> Iterator[tuple[str, Path]]:
    setup = sitting.condition.setup
    needed: ProjectFiles = agents_files(plan, [step.agent for step in sitting.condition.steps])
    for place, source in needed.files.items():
        path = Path(os.path.normpath(setup.project_root / place))
        if path.is_relative_to(setup.project_root) or path.is_relative_to(setup.config_dir):
            yield places.project_place(path, setup), source
    if setup.tool_handlers:
        yield places.GUARD, Path(guard_main.__file__)


def _unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _name_part(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9._-]+", "-", text).lstrip("._-") or "x"
