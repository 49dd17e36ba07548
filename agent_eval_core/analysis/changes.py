"""What differs between a run and its baseline besides the agent, and may therefore be what moved a score."""

from collections.abc import Iterable
from pathlib import Path

from agent_eval_core.analysis.comparison import Comparison
from agent_eval_core.store.scored_trial import ScoredTrial, input_file_hash


def changes_between(comparison: Comparison, run: Path) -> dict[str, list[str]]:
    """The names of the cases or judges, for each kind of change that there is."""
    firsts = {case: (old[0], new[0]) for case, (old, new) in comparison.shared.items()}
    before = {judge.name: judge for judge in comparison.baseline.judges}
    now = {judge.name: judge for judge in comparison.judges}
    found: dict[str, Iterable[str]] = {
        "inputs_changed": (case for case, (old, new) in firsts.items() if _has_other_input(old, new, run)),
        "annotations_changed": (
            case for case, (old, new) in firsts.items() if _differ(old.answers_hash, new.answers_hash)
        ),
        "cases_added": comparison.added,
        "cases_removed": comparison.removed,
        "judges_changed": (
            name
            for name, new in now.items()
            if (old := before.get(name)) and (_differ(old.hash, new.hash) or old.judge_type != new.judge_type)
        ),
        "judges_added": (name for name in now if name not in before),
        "judges_removed": (name for name in before if name not in now),
    }
    return {kind: names for kind, each in found.items() if (names := list(each))}


def _has_other_input(old: ScoredTrial, new: ScoredTrial, run: Path) -> bool:
    if old.task_hash:
        return old.task_hash != new.task_hash
    return _differ(old.input_file_hash, input_file_hash(run, new.case_id))


def _differ(old: str, new: str) -> bool:
    """An empty hash is an unknown one."""
    return bool(old and new) and old != new
