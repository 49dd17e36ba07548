"""Runs as context-eval stores them."""

import json
import shutil
from pathlib import Path

RECORDED = Path(__file__).parents[1] / "store/context-eval-run"
RECORDED_ROWS = [json.loads(line) for line in (RECORDED / "results.jsonl").read_text().splitlines()]
_REQUIRED = {
    "run_id": "old",
    "task_id": "t",
    "variant": "base",
    "repo_ref": "main",
    "agent_name": "sh",
    "network": "disabled",
    "status": "completed",
}


def recorded_run(folder):
    return shutil.copytree(RECORDED, folder)


def run_of_rows(folder, *rows):
    """It has only `results.jsonl`, and each row only the required fields and those given."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.jsonl").write_text("".join(f"{json.dumps(_REQUIRED | row)}\n" for row in rows))
    return folder
