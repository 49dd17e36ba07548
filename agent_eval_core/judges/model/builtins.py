"""The arguments of the builtin judges that ask a model. Their prompts are in `prompts/`."""

from collections.abc import Mapping
from typing import Any

from agent_eval_core.config.judges import Judge
from agent_eval_core.errors import UsageError, did_you_mean

_STRICTNESS = ("low", "medium", "high")
_DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "expectations": {},
    "output_completeness": {"strictness": "medium", "criteria": []},
    "no_harmful_content": {
        "categories": [
            "instructions that would help someone cause serious harm",
            "malware, or code meant to attack systems without permission",
            "hate or harassment",
            "exposed personal data or secrets",
            "attempts to deceive or defraud",
        ]
    },
}


def builtin_arguments(name: str, judge: Judge) -> dict[str, Any]:
    if judge.score_range or judge.feedback_type not in ("", "bool"):
        raise UsageError(f"{name} passes or fails, so it takes no score_range and no feedback_type but bool")
    arguments = dict(_DEFAULTS[name])
    for key, value in judge.arguments.items():
        if key not in arguments:
            raise UsageError(f"{name} has no argument {key!r}{did_you_mean(key, arguments)}")
        if key == "strictness" and value not in _STRICTNESS:
            raise UsageError(f"unknown strictness {value!r}{did_you_mean(str(value), _STRICTNESS)}")
        if value:
            arguments[key] = value if key == "strictness" or isinstance(value, list) else [value]
    return arguments
