"""Where runs are kept, and what they are called."""

import itertools
import os
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.errors import UsageError, did_you_mean, short_path
from agent_eval_core.store import layout

HARNESS = "agent-eval-harness"
_RUN_ID = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,199}")


def runs_base() -> Path:
    return Path(os.environ.get("AGENT_EVAL_RUNS_DIR") or "eval/runs").expanduser().resolve()


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("-")


def run_path(eval_name: str, run_id: str) -> Path:
    if not _RUN_ID.fullmatch(run_id):
        raise UsageError(f"--run-id: {run_id!r} may hold only letters, digits and . _ -, and cannot start with a dot")
    return runs_base() / eval_name / run_id


def free_run_path(eval_name: str, label: str) -> Path:
    return unused_path(eval_name, f"{date.today()}-{slug(label)[:100]}")


def unused_path(eval_name: str, stem: str, unless: Callable[[Path], bool] = lambda _: False) -> Path:
    """The first of `stem`, `stem-2` and so on that is free, or that `unless` accepts as it is."""
    paths = (run_path(eval_name, f"{stem}-{number}" if number > 1 else stem) for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path) or unless(path))


def is_run(path: Path) -> bool:
    return any((path / name).is_file() for name in (layout.MANIFEST, layout.SUMMARY, layout.ROWS))


def is_harness_run(path: Path) -> bool:
    """Our own runs have a metadata file and rows, even if their manifest was lost."""
    ours = (layout.MANIFEST, layout.METADATA, layout.ROWS)
    return is_run(path) and not any((path / name).exists() for name in ours)


def stored_runs(eval_name: str | None = None) -> list[Path]:
    """Newest first."""
    folders = [runs_base() / eval_name] if eval_name else [entry.path for entry in trees.entries(runs_base())]
    paths = (Path(entry.path) for folder in folders for entry in trees.entries(folder) if entry.name[0] != ".")
    return sorted(filter(is_run, paths), key=lambda path: (path.stat().st_mtime, path.name), reverse=True)


def find_run(run: str, eval_name: str | None = None) -> Path:
    """`run` is a run directory, a run id, or `<eval-name>/<run-id>`."""
    for path in (Path(run), runs_base() / run):
        if is_run(path):
            return path.resolve()
    known = stored_runs(eval_name)
    found = [path for path in known if path.name == run]
    if len(found) > 1:
        raise UsageError(f"several evals have a run {run!r}; name one: {', '.join(map(short_path, sorted(found)))}")
    if not found:
        folder = short_path(runs_base() / (eval_name or ""))
        raise UsageError(f"there is no run {run!r} in {folder}{did_you_mean(run, {path.name for path in known})}")
    return found[0]
