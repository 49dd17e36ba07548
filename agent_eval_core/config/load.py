"""Loads a config file, and resolves the names and paths that depend on where it lies."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_eval_core.config.discovery import discover
from agent_eval_core.config.doubts import doubtful_values
from agent_eval_core.config.extends import Layer, load_layers
from agent_eval_core.config.no_effect import keys_without_effect
from agent_eval_core.config.origins import ChainProblems
from agent_eval_core.config.schema import EvalConfig, Mlflow
from agent_eval_core.config.spellings import respell
from agent_eval_core.config.validation import validate
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.store.location import runs_folder


@dataclass(frozen=True, kw_only=True)
class ConfigFile:
    config: EvalConfig
    data: dict[str, Any]
    """As the user wrote it, with its bases merged in."""
    chain: tuple[Path, ...]
    """The base that the others extend comes first, the file that the user named last."""
    project_root: Path
    layers: Sequence[Layer] = ()
    """One for each file of the chain, if they were read."""
    is_copy: bool = False
    """It came out of a stored run, so the files around `chain` may be another project's."""

    @property
    def path(self) -> Path:
        return self.chain[-1]

    @property
    def folder(self) -> Path:
        return self.chain[0].parent

    @cached_property
    def eval_name(self) -> str:
        """The base decides if it can, so that the runs of all that extend it stand together."""
        base = self.chain[0]
        configs = [*(validate(layer.merged, Problems()) for layer in self.layers[:-1]), self.config]
        names = (config.skill_name or _slug(config.name if config.name != base.stem else "") for config in configs)
        in_own_folder = base.name == "eval.yaml" and base.parent.parent.name == "eval"
        return next(filter(None, names), base.parent.name if in_own_folder else base.stem)

    @property
    def runs_folder(self) -> Path:
        return runs_folder(self.eval_name, self.folder, self.config.output_dir, has_profiles=bool(self.config.profiles))

    def with_dataset(self, path: str | None) -> "ConfigFile":
        """`path` starts at the project root."""
        if not path:
            return self
        dataset = self.config.dataset.model_copy(
            update={"path": os.path.relpath(self.project_root / path, self.folder)}
        )
        return replace(self, config=self.config.model_copy(update={"dataset": dataset}))

    def attributing(self, problems: Problems) -> Problems:
        """A stand-in for `problems` that names, for each key, the file of the chain that holds it."""
        return _attributing(problems, self.layers)

    @property
    def tracking(self) -> Mlflow | None:
        """The `mlflow` block with its experiment filled in."""
        block = self.config.mlflow
        return block and block.model_copy(update={"experiment": block.experiment or self.config.name or self.eval_name})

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
    layers = load_layers(path, problems)
    return config_from(layers[-1].merged, tuple(layer.path for layer in layers), root, problems, layers)


def config_from(
    data: dict[str, Any], chain: tuple[Path, ...], project_root: Path, problems: Problems, layers: Sequence[Layer] = ()
) -> ConfigFile:
    """`data` is already merged, so no file is read."""
    problems.file = chain[-1]
    problems = _attributing(problems, layers)
    config = validate(respell(data, problems), problems)
    problems.extend(doubtful_values(config, data))
    problems.extend(keys_without_effect(config))
    return ConfigFile(config=config, data=data, chain=chain, project_root=project_root, layers=layers)


def _attributing(problems: Problems, layers: Sequence[Layer]) -> Problems:
    return ChainProblems(problems, layers) if len(layers) > 1 else problems


def _slug(name: str) -> str:
    return re.sub(r"[^\w.-]", "", name.lower().replace(" ", "-")).strip(".")
