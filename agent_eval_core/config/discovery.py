"""Finds the project's config when none is named."""

from pathlib import Path

from agent_eval_core.config import documents
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem, Problems, UsageError, short_path
from agent_eval_core.store.location import CONTEXT_EVAL_CONFIG

NOT_A_CONFIG = "must be a mapping of keys such as dataset and judges"
_OTHER_FORMATS = (CONTEXT_EVAL_CONFIG, "evals/evals.json")
_PLACES = ("./eval.yaml", "eval/*.yaml", "eval/*/eval.yaml", *_OTHER_FORMATS)


def discover(project_root: Path, problems: Problems) -> Path:
    folder = project_root / "eval"
    candidates = {*folder.glob("*/eval.yaml"), *folder.glob("*.yaml"), *project_root.glob("eval.yaml")}
    found, unusable = [], []
    for path in sorted(path for path in candidates if not path.name.startswith((".", "tool_handlers."))):
        try:
            data = documents.load(path, as_written=True)
        except UsageError as error:
            unusable += error.problems
            continue
        if not isinstance(data, dict) or not data.keys() & EvalConfig.model_fields.keys():
            unusable.append(Problem(NOT_A_CONFIG, file=path))
        elif data.get("extends") is None:
            found.append(path)
    if len(found) > 1:
        found = [path for path in found if path != folder / "eval.yaml"]
    if len(found) > 1:
        choices = "".join(f"\n  --config {short_path(path)}" for path in found)
        raise UsageError(f"this project has several configs; choose one:{choices}")
    found = found or [path for name in _OTHER_FORMATS if (path := project_root / name).is_file()]
    if not found:
        nowhere = Problem(f"no config in {', '.join(_PLACES)}; name one with --config")
        raise UsageError(*unusable or [nowhere])
    problems.extend(Problem(f"skipped: {bad.message}", file=bad.file, is_warning=True) for bad in unusable)
    return found[0]
