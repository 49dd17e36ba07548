"""Where runs are kept, and what they are called."""

import itertools
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.errors import UsageError, did_you_mean, short_path
from agent_eval_core.hashing import hash_value
from agent_eval_core.store import layout

HARNESS = "agent-eval-harness"
CONTEXT_EVAL_CONFIG = "context-eval.yaml"
_CONTEXT_EVAL_RUNS = ".context-eval/runs"
_BASE_VARIABLE = "AGENT_EVAL_RUNS_DIR"
_UNNAMED = "fetched"
_RUN_ID = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,199}")


def runs_base() -> Path:
    return Path(os.environ.get(_BASE_VARIABLE) or "eval/runs").expanduser().resolve()


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("-")


def folder_label(text: str, longest: int = 120) -> str:
    """A name can be a whole prompt, or in a script that folder names leave out."""
    label = slug(text)
    if len(label) > longest or not text.isascii() or not label.strip("."):
        return f"{label[:longest].strip('.-')}-{hash_value(text)[:8]}".lstrip("-")
    return label


def eval_folder(eval_name: str) -> Path:
    """A plugin's skill has a colon in its name, which CI artifact stores, Windows and `docker -v` refuse in a path.

    agent-eval-harness keeps the colon. Its folder stays in use, so that the runs in it can be baselines.
    """
    name = eval_name.replace("/", "-").lstrip(".") or _UNNAMED
    as_named = runs_base() / name
    return as_named if as_named.is_dir() else runs_base() / name.replace(":", "--")


def runs_folder(eval_name: str, config_folder: Path, output_dir: str | None, *, has_profiles: bool) -> Path:
    """Where one eval's runs are."""
    if os.environ.get(_BASE_VARIABLE) or not (output_dir or has_profiles):
        return eval_folder(eval_name)
    return (config_folder / os.path.expanduser(output_dir) if output_dir else Path(_CONTEXT_EVAL_RUNS)).resolve()


def run_path(folder: Path, run_id: str) -> Path:
    if not _RUN_ID.fullmatch(run_id):
        raise UsageError(f"--run-id: {run_id!r} may hold only letters, digits and . _ -, and cannot start with a dot")
    return folder / run_id


def unused_path(folder: Path, stem: str, unless: Callable[[Path], bool] = lambda _: False) -> Path:
    """The first of `stem`, `stem-2` and so on that is free, or that `unless` accepts as it is."""
    paths = (run_path(folder, f"{stem}-{number}" if number > 1 else stem) for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path) or unless(path))


def fetched_path(eval_name: str, run_id: str, unless: Callable[[Path], bool] = lambda _: False) -> Path:
    """Where a run from a server goes. Whatever names it brings, that is a folder of one eval's runs."""
    return unused_path(eval_folder(eval_name), slug(run_id).lstrip(".") or _UNNAMED, unless)


def is_run(path: Path) -> bool:
    return any((path / name).is_file() for name in (layout.MANIFEST, layout.SUMMARY, layout.ROWS))


def is_harness_run(path: Path) -> bool:
    """Our own runs have a metadata file and rows, even if their manifest was lost."""
    ours = (layout.MANIFEST, layout.METADATA, layout.ROWS)
    return is_run(path) and not any((path / name).exists() for name in ours)


def stored_runs(folder: Path | None = None) -> list[Path]:
    """One eval's, or all that this project has. Newest first."""
    folders = [folder] if folder else _project_folders()
    paths = (Path(entry.path) for folder in folders for entry in trees.entries(folder) if entry.name[0] != ".")
    return sorted(filter(is_run, paths), key=lambda path: (path.stat().st_mtime, path.name), reverse=True)


def _project_folders() -> set[Path]:
    folders = {Path(_CONTEXT_EVAL_RUNS).resolve(), *(Path(entry.path) for entry in trees.entries(runs_base()))}
    for name in (CONTEXT_EVAL_CONFIG, "eval.yaml"):
        with suppress(UsageError):
            match documents.load(Path(name)):
                case {"output_dir": str(output_dir)}:
                    folders.add(Path(output_dir).expanduser().resolve())
    return folders


def find_run(run: str, folder: Path | None = None) -> Path:
    """`run` is a run directory, a run id, or `<eval-name>/<run-id>`."""
    for path in (Path(run), runs_base() / run, runs_base() / run.replace(":", "--")):
        if is_run(path):
            return path.resolve()
    known = stored_runs(folder)
    found = [path for path in known if path.name == run]
    if len(found) > 1:
        raise UsageError(f"several evals have a run {run!r}; name one: {', '.join(map(short_path, sorted(found)))}")
    if not found:
        place = short_path(folder or runs_base())
        raise UsageError(f"there is no run {run!r} in {place}{did_you_mean(run, {path.name for path in known})}")
    return found[0]
