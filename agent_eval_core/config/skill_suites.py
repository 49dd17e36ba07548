"""The config that a skill's `evals.json` or trigger set stands for."""

import os
from pathlib import Path
from typing import Any

from agent_eval_core.agents.skills import Skill
from agent_eval_core.config.case_lists import kind_of
from agent_eval_core.errors import Problem, UsageError

_MODEL = "sonnet"
_TRIGGER_SECONDS = 300


def as_config(data: Any, path: Path) -> Any:
    """Any other document is returned as it is."""
    kind = kind_of(data)
    if kind == "tasks" and len(data) == 1:
        raise UsageError(Problem("holds tasks; name the config that uses it, such as context-eval.yaml", file=path))
    if kind not in ("evals", "triggers"):
        return data
    folder = next((folder for folder in path.parents[:2] if Skill(folder).file.is_file()), None)
    named = data.get("skill_name") if kind == "evals" else None
    # The folder's own name may be that of a checkout or a bundle.
    name = str(named or (folder and (Skill(folder).front_matter.get("name") or folder.name)) or "")
    shared = [{"dest": f".claude/skills/{name}", "source": os.path.relpath(folder)}] if folder else []
    common = {
        "models": {"skill": _MODEL},
        "runner": {"permission_mode": "acceptEdits"},
        "permissions": {"allow": ["Skill"]},
        "dataset": {"path": path.name, "workspace": {"files": shared}},
    }
    return common | (_evals(name) if kind == "evals" else _triggers(name))


def _evals(skill: str) -> dict[str, Any]:
    judge = {} if os.environ.get("EVAL_JUDGE_MODEL") else {"judge": f"runner:/{_MODEL}"}
    return {
        "models": {"skill": _MODEL, **judge},
        "execution": {"skill": skill or None},
        "judges": [{"name": "expectations", "builtin": "expectations"}],
        "thresholds": {"expectations": {"min_pass_rate": 1}},
    }


def _triggers(skill: str) -> dict[str, Any]:
    return {
        "name": f"{skill}-triggers".lstrip("-"),
        "execution": {"timeout": _TRIGGER_SECONDS},
        "judges": [{"name": "triggered", "builtin": "skill_triggered", "arguments": {"skill": skill} if skill else {}}],
        "thresholds": {"triggered": {"min_pass_rate": 1}},
    }
