"""The other runs that the page draws on: the baseline, and this eval's earlier ones. Any of them may be gone."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_eval_core.analysis.aggregates import Aggregate
from agent_eval_core.analysis.results import Results
from agent_eval_core.config import documents
from agent_eval_core.errors import UsageError
from agent_eval_core.reports.html.excerpts import read_part
from agent_eval_core.store import layout
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import is_run, runs_base, stored_runs

_MOST_RUNS, _MOST_LOOKED_AT = 20, 60
_HEAD_SIZE = 64_000
_EVAL_NAME = re.compile(rb'"eval_name": (".*")')


class PastRun(NamedTuple):
    created_at: str
    run_id: str
    verdict: str
    judges: dict[str, Aggregate]


def baseline_folder(results: Results) -> Path | None:
    """Another run may have taken its name since."""
    if not (baseline := results.manifest.judging.baseline):
        return None
    places = (results.path.parent / baseline.run_id, Path(baseline.name), runs_base() / baseline.name)
    for path in (baseline.found_at,) if baseline.found_at else places:
        with suppress(UsageError, OSError):
            if is_run(path) and open_run(path).metadata.created_at == baseline.created_at:
                return path.resolve()
    return None


def history(results: Results) -> list[PastRun]:
    """The oldest first, and this run last."""
    started = results.metadata.created_at
    earlier = []
    with suppress(OSError):
        for path in stored_runs(results.path.parent)[:_MOST_LOOKED_AT]:
            with suppress(OSError, ValueError, LookupError, TypeError):
                created_at = json.loads((path / layout.METADATA).read_bytes())["created_at"]
                if created_at < started and _eval_name(path) == results.manifest.eval_name:
                    earlier.append((created_at, path))
    runs = []
    for created_at, path in sorted(earlier)[1 - _MOST_RUNS :]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, UsageError):
            runs.append(_past_run(created_at, path))
    return [*runs, PastRun(started, results.manifest.run_id, results.gate.verdict, dict(results.judges))]


def _eval_name(run: Path) -> object:
    found = _EVAL_NAME.search(read_part(f"{run}/{layout.MANIFEST}", 4_000)[0])
    return found and json.loads(found[1])


def _past_run(created_at: str, run: Path) -> PastRun:
    """The figures stand at the top of a summary, and the rest of it can be huge."""
    head = read_part(f"{run}/{layout.SUMMARY}", _HEAD_SIZE)[0]
    summary = documents.parse(head[: head.index(b"\naggregated:")], run / layout.SUMMARY)
    judges = {name: Aggregate.model_validate(figures) for name, figures in summary["judges"].items()}
    return PastRun(created_at, run.name, str(summary["gate"]["verdict"]), judges)
