"""Rewrites the other spellings that real configs use into the ones that the models know."""

from typing import Any

from agent_eval_core.config.keys import child_key
from agent_eval_core.errors import Problems


def respell(data: dict[str, Any], problems: Problems) -> dict[str, Any]:
    data = dict(data)
    for switch in ("mlflow", "evaluation"):
        if data.get(switch, {}) is None:
            data[switch] = {}  # with nothing under it, it still turns its feature on
    if isinstance(variants := data.get("variants"), dict):
        data["variants"] = {name: {} if variant is None else variant for name, variant in variants.items()}
    if isinstance(judges := data.get("judges"), list):
        data["judges"] = [_respell_judge(judge, index, problems) for index, judge in enumerate(judges)]
    return data


def _respell_judge(judge: Any, index: int, problems: Problems) -> Any:
    if not isinstance(judge, dict) or judge.get("type") != "check" or "code" not in judge or "check" in judge:
        return judge
    problems.warn(f"{child_key('judges', index, judge)}.code", "is run as a check; write check: and leave out type:")
    return {"check" if key == "code" else key: value for key, value in judge.items() if key != "type"}
