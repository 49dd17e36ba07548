"""The conditions of several runs as one experiment, on the cases that they share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from agent_eval_core.analysis.arms import Arm
from agent_eval_core.analysis.changes import changes_between
from agent_eval_core.analysis.comparison import Comparison
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.analysis.results import Results
from agent_eval_core.errors import short_path


def experiment_across(runs: Sequence[Results]) -> Experiment:
    if len(runs) == 1:
        return runs[0].experiment
    shared = _shared_cases(runs)
    arms = [
        _renamed(arm, label, shared)
        for run, label in zip(runs, _labels(runs), strict=True)
        for arm in run.experiment.arms.values()
    ]
    return Experiment(arms={arm.name: arm for arm in arms}, correction=runs[0].manifest.correction, is_one_run=False)


def changes_across(runs: Sequence[Results]) -> dict[str, list[str]]:
    """What else differs between the first run and the others, and may therefore be what moved a score."""
    first, shared = runs[0], _shared_cases(runs)
    found: dict[str, list[str]] = defaultdict(list)
    found["cases_left_out"] = [row.task_id for run in runs for row in run.rows if row.task_id not in shared]
    for run, label in zip(runs[1:], _labels(runs)[1:], strict=True):
        old, new = first.manifest, run.manifest
        comparison = Comparison.of(first.rows, old.judging.judges, run.rows, new.judging.judges)
        changes = changes_between(comparison, run.path)
        found["judges_unshared"] += [*changes.get("judges_added", ()), *changes.get("judges_removed", ())]
        found["reward_changed"] += [label] if old.judging.reward != new.judging.reward else []
        if old.stored_by != new.stored_by or not all(row.task_hash for row in (*first.rows, *run.rows)):
            found["edits_unknown"].append(label)
            continue
        for kind in ("inputs_changed", "annotations_changed", "judges_changed"):
            found[kind] += changes.get(kind, ())
    return {kind: list(dict.fromkeys(names)) for kind, names in found.items() if names}


def _shared_cases(runs: Sequence[Results]) -> set[str]:
    return set.intersection(*({row.task_id for row in run.rows} for run in runs))


def _labels(runs: Sequence[Results]) -> list[str]:
    """The shortest that tell them apart."""
    choices = (
        [run.manifest.run_id for run in runs],
        [f"{run.manifest.eval_name}/{run.manifest.run_id}" for run in runs],
    )
    return next((each for each in choices if len(set(each)) == len(runs)), [short_path(run.path) for run in runs])


def _renamed(arm: Arm, label: str, cases: set[str]) -> Arm:
    return replace(
        arm,
        name=f"{label}/{arm.name}" if arm.info.name else label,
        control=arm.control and f"{label}/{arm.control}",
        rows=[row for row in arm.rows if row.task_id in cases],
    )
