"""Loads a config file, and resolves the names and paths that depend on where it lies."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_eval_core.config import documents
from agent_eval_core.config.discovery import NOT_A_CONFIG, discover
from agent_eval_core.config.lint import doubtful_values
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.config.spellings import respell
from agent_eval_core.config.unsupported import unsupported_keys
from agent_eval_core.config.validation import validate
from agent_eval_core.errors import Problem, Problems, UsageError, short_path


@dataclass(frozen=True, kw_only=True)
class ConfigFile:
    config: EvalConfig
    data: dict[str, Any]
    """As the user wrote it."""
    chain: tuple[Path, ...]
    """The base that the others extend comes first, the file that the user named last."""
    project_root: Path
    is_copy: bool = False
    """It came out of a stored run, so the files around `chain` may be another project's."""

    @property
    def path(self) -> Path:
        return self.chain[-1]

    @property
    def folder(self) -> Path:
        return self.chain[0].parent

    @property
    def eval_name(self) -> str:
        base = self.chain[0]
        named = self.config.name if self.config.name != base.stem else ""
        slug = re.sub(r"[^\w.-]", "", named.lower().replace(" ", "-")).strip(".")
        in_own_folder = base.name == "eval.yaml" and base.parent.parent.name == "eval"
        return self.config.skill_name or slug or (base.parent.name if in_own_folder else base.stem)

    def find(self, path: str, *, config_folder_first: bool = False) -> Path:
        """Real configs write paths from the project root or from their own folder, so both are tried."""
        bases = (self.folder, self.project_root) if config_folder_first else (self.project_root, self.folder)
        candidates = list(dict.fromkeys(base / os.path.expanduser(path) for base in bases))
        for candidate in candidates:
            if os.path.exists(candidate):
                return candidate.resolve()
        raise UsageError(f"{path!r} was not found (looked for {' and '.join(map(short_path, candidates))})")

    def find_inside(self, path: str) -> Path:
        """For files whose content is sent to a model, which must be the project's own."""
        found = self.find(path)
        if not (found.is_relative_to(self.project_root) or found.is_relative_to(self.folder)):
            raise UsageError(f"{path!r} lies outside the project")
        return found

    def literals(self) -> Iterator[str]:
        pending: list[Any] = [self.data]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                yield value
            elif isinstance(value, dict | list):
                pending += value.values() if isinstance(value, dict) else value


def load_config(path: Path | None, problems: Problems, project_root: Path | None = None) -> ConfigFile:
    root = (project_root or Path.cwd()).resolve()
    path = path or discover(root, problems)
    path = Path(os.path.realpath(path / "eval.yaml" if os.path.isdir(path) else path))
    data = documents.load(path, as_written=True)
    if not isinstance(data, dict):
        raise UsageError(Problem(NOT_A_CONFIG, file=path))
    return config_from(data, (path,), root, problems)


def config_from(data: dict[str, Any], chain: tuple[Path, ...], project_root: Path, problems: Problems) -> ConfigFile:
    problems.file = chain[-1]
    config = validate(respell(data, problems), problems)
    problems.extend(doubtful_values(config))
    problems.extend(unsupported_keys(config))
    return ConfigFile(config=config, data=data, chain=chain, project_root=project_root)
