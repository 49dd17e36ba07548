"""Keys that are accepted, so that any config runs, but change nothing. Each says so when it is used."""

from collections.abc import Iterator

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem

_KINDS = ("builtin", "check", "llm_rubric", "prompt", "prompt_file", "module")
"""The keys that say what a judge runs, the strongest first."""
_FOR_MODELS = ("model", "samples", "context", "verdict", "provider_options", "examples", "agent")


def keys_without_effect(config: EvalConfig) -> Iterator[Problem]:
    return (Problem(f"has no effect: {reason}", key, is_warning=True) for key, reason in _reasons(config))


def _reasons(config: EvalConfig) -> Iterator[tuple[str, str]]:
    for key in ("runner.type", "runner.command", "runner.effort", "runner.system_prompt", "execution.timeout"):
        block, name = key.split(".")
        if config.profiles and name in getattr(config, block).model_fields_set:
            yield key, "the agent profile is used instead"
    for index, output in enumerate(config.outputs):
        if output.types:
            yield f"outputs[{index}].types", "reports do not draw output files as graphs or tables"
    if config.skill and config.skill != config.skill_name:
        yield "skill", "execution.skill is used instead"
    for judge in config.judges:
        yield from ((f"judges[{judge.name}].{key}", reason) for key, reason in _unused_by(judge))


def _unused_by(judge: Judge) -> Iterator[tuple[str, str]]:
    kind, *overruled = [key for key in _KINDS if getattr(judge, key)] or [""]
    for key in overruled:
        yield key, f"the judge's {kind} is used instead"
    if kind in ("check", "module"):
        for key in _FOR_MODELS:
            if getattr(judge, key) != Judge.model_fields[key].default:
                yield key, "a Python judge asks no model"
