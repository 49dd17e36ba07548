"""One CSV line for each trial. The same saved files give the same bytes."""

import csv
import json
from types import SimpleNamespace
from typing import Any

from agent_eval_core.exports.cases import COLUMNS, sorted_rows
from agent_eval_core.judges.task_judges import TASK_JUDGES
from agent_eval_core.store.run_directory import RunDirectory

_DURATIONS = ("duration_seconds", "agent_duration_seconds")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_AS_JSON = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def as_csv(run: RunDirectory) -> str:
    """The judges that context-eval's columns do not cover follow them."""
    judges = [judge.name for judge in run.manifest.judging.everyone if judge.name not in TASK_JUDGES]
    lines: list[str] = []
    # The writer quotes only the line ends that it uses itself, so it keeps its CRLF, which is then made an LF.
    writer = csv.writer(SimpleNamespace(write=lambda line: lines.append(f"{line[:-2]}\n")))
    writer.writerow([*COLUMNS, *(f"judge:{name}" for name in judges)])
    for row in sorted_rows(run):
        flat = run.flat(row)
        values = [verdict.value if (verdict := row.verdicts.get(name)) else None for name in judges]
        flat |= {name: f"{flat[name]:.2f}" for name in _DURATIONS if flat[name] is not None}
        writer.writerow(map(_cell, [*map(flat.get, COLUMNS), *values]))
    return "".join(lines)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_STARTS_A_FORMULA) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | dict):
        return _AS_JSON(value) if value else None
    return value
