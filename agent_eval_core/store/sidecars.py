"""`hard_evaluation.json` and `soft_evaluation_payload.json`, for a reviewer or another program."""

import json
import os
from typing import Any

from agent_eval_core.config.case import Case
from agent_eval_core.records import Diff, HardCheck, Row
from agent_eval_core.redaction import Redactor
from agent_eval_core.store import layout
from agent_eval_core.store.run_directory import RunDirectory, write_atomically

_LONGEST_PATCH = 12_000
_IDENTITY = {"case_id", "task_id", "variant", "agent_name"}


def write_sidecars(run: RunDirectory, row: Row, case: Case, redactor: Redactor) -> None:
    files = {}
    if row.hard_checks is not None:
        checks = [check.model_dump() for check in row.hard_checks]
        files[layout.HARD_EVALUATION] = {
            **row.model_dump(include=_IDENTITY),
            **_tally(row.hard_checks),
            "checks": checks,
        }
    if row.has_soft_payload:
        files[layout.SOFT_PAYLOAD] = _soft_payload(run, row, case)
    for name, content in files.items():
        os.makedirs(folder := f"{run.path}/{layout.ARTIFACTS}/{row.case_id}", exist_ok=True)
        text = json.dumps({"schema_version": "1", **content}, indent=2, ensure_ascii=False)
        write_atomically(f"{folder}/{name}", redactor.fresh().text(text) + "\n")


def _tally(checks: list[HardCheck]) -> dict[str, Any]:
    passed, failed = (sum(check.status == status for check in checks) for status in ("passed", "failed"))
    summary = f"{passed} of {passed + failed} checks passed"
    return {"passed": not failed, "score": passed, "max_score": passed + failed, "summary": summary}


def _soft_payload(run: RunDirectory, row: Row, case: Case) -> dict[str, Any]:
    task, diff = case.task, row.diff or Diff()
    assert task
    assert task.soft
    with open(f"{run.case_folder(row.case_id)}/{layout.PATCH}", encoding="utf-8", errors="replace") as patch:
        excerpt = patch.read(_LONGEST_PATCH)
    names = {"prompt": layout.PROMPT, "patch": layout.PATCH, "stdout": layout.STDOUT, "stderr": layout.STDERR}
    paths = {f"{kind}_path": f"{layout.CASES}/{row.case_id}/{name}" for kind, name in names.items()}
    stored = {key: path if (run.path / path).exists() else None for key, path in paths.items()}
    hard: dict[str, Any] = {"status": "not_configured", "score": None, "max_score": None, "path": None}
    if row.hard_checks is not None:
        tally, path = _tally(row.hard_checks), f"{layout.ARTIFACTS}/{row.case_id}/{layout.HARD_EVALUATION}"
        hard = {"status": "passed" if tally.pop("passed") else "failed", **tally, "path": path}
    return {
        "case": {**row.model_dump(include=_IDENTITY), "run_id": run.manifest.run_id, "status": row.status},
        "task": {
            **task.model_dump(include={"title", "category", "difficulty"}),
            "prompt": case.fields.get("prompt"),
            "repo_ref": row.repo_ref,
        },
        **task.model_dump(include={"expected_outcome"}),
        **task.soft.model_dump(include={"rubric", "max_score"}),
        "changed_files": len(diff.touched_paths),
        **diff.model_dump(),
        "patch_excerpt": excerpt,
        "validation": {
            "status": row.validation_status,
            "confidence": row.confidence,
            "results": [{**each.model_dump(), "cwd": "."} for each in row.validation],
        },
        "hard_evaluation": hard,
        "artifacts": {**stored, "hard_evaluation_path": hard["path"]},
        "logs": [path for key, path in stored.items() if path and key.startswith("std")],
    }
