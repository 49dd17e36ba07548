"""Finds the project's config when none is named."""

from pathlib import Path

from agent_eval_core.config import documents
from agent_eval_core.errors import Problem, Problems, UsageError, short_path


def discover(project_root: Path, problems: Problems) -> Path:
    folder = project_root / "eval"
    candidates = {*folder.glob("*/eval.yaml"), *folder.glob("*.yaml"), *project_root.glob("eval.yaml")}
    found, unusable = [], []
    for path in sorted(candidates):
        try:
            data = documents.load(path, as_written=True)
        except UsageError as error:
            unusable += error.problems
            continue
        if not isinstance(data, dict):
            unusable.append(Problem("is not a mapping", file=path))
        elif "extends" not in data:
            found.append(path)
    if len(found) > 1:
        found = [path for path in found if path != folder / "eval.yaml"]
    if len(found) > 1:
        choices = "".join(f"\n  --config {short_path(path)}" for path in found)
        raise UsageError(f"this project has several configs; choose one:{choices}")
    if not found:
        nowhere = Problem("no config in ./eval.yaml, eval/*.yaml or eval/*/eval.yaml; name one with --config")
        raise UsageError(*unusable or [nowhere])
    problems.extend(Problem(f"skipped: {bad.message}", file=bad.file, is_warning=True) for bad in unusable)
    return found[0]
