"""The judges that a suite of tasks has without naming them."""

from collections.abc import Iterable

from agent_eval_core.config.case import Case
from agent_eval_core.config.judges import Judge
from agent_eval_core.config.schema import EvalConfig

VALIDATION, HARD_CHECKS = TASK_JUDGES = ("validation", "hard_checks")
_ABOUT = {
    VALIDATION: ("The agent finished, and every validation command exited 0.", "outputs['validation']"),
    HARD_CHECKS: ("Every hard check passed.", "outputs['hard_checks']"),
}


def needed_by(cases: Iterable[Case], config: EvalConfig) -> list[str]:
    """One that a threshold names is there even if the chosen cases give it nothing to do."""
    tasks = [case.task for case in cases if case.task]
    uses = {
        VALIDATION: any(task.validation_over(config.evaluation).commands for task in tasks),
        HARD_CHECKS: any(task.hard for task in tasks),
    }
    return [name for name in TASK_JUDGES if uses[name] or (tasks and name in config.thresholds)]


def task_judge(name: str) -> Judge:
    description, condition = _ABOUT[name]
    return Judge.model_validate({"name": name, "description": description, "builtin": f"task/{name}", "if": condition})
