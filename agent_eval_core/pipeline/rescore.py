"""`score`: judges a stored run again. No agent runs."""

import os
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.baseline.find import Found, find_again, load_baseline
from agent_eval_core.baseline.setup import compared_with
from agent_eval_core.config.case import Case
from agent_eval_core.config.dataset import case_ids, find_dataset, load_cases
from agent_eval_core.config.environment import redactor_for
from agent_eval_core.config.load import ConfigFile, load_config
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.judges.panel import Panel, load_panel
from agent_eval_core.judges.scorer import Scorer
from agent_eval_core.llm.models import Models
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.describe import config_fields, stored_config
from agent_eval_core.pipeline.execution import before_report, before_scoring
from agent_eval_core.pipeline.finish import Finished, finish
from agent_eval_core.pipeline.hooks import Hooks
from agent_eval_core.pipeline.prepare import budget_for, warn_of_unknown_secrets
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import Row
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.answers import save_answers
from agent_eval_core.store.manifest import Manifest
from agent_eval_core.store.run_directory import RunDirectory

_KEPT = ("no_llm_judges", "samples")


def rescore(
    run: RunDirectory, options: RunOptions, caller: Caller | None = None, forget: Collection[str] = ()
) -> Finished:
    """Uses today's judges and annotations. Where the project is not at hand, the run's own copies stand in.

    The run keeps its baseline, `samples` and `no_llm_judges`, except those that `options` gives or `forget` names.
    """
    caller = caller or Caller()
    problems, manifest = Problems(), run.manifest
    file = _config(manifest, options, problems).with_dataset(manifest.options.get("tasks"))
    problems = file.attributing(problems)
    kept = {name: value for name, value in manifest.options.items() if name in _KEPT and name not in forget}
    options = options.continuing(kept)
    baseline = _baseline(run, file, options, problems) if options.baseline or "baseline" not in forget else None
    panel = _panel(manifest, file, options, baseline, problems)
    view = replace(manifest.judging.view, tools=panel.judging.view.tools)  # it is too late to store anything else
    panel = replace(panel, judging=panel.judging.changed(view=view))
    cases, redactor = _cases(file, manifest, problems), redactor_for(file)
    models = Models(redactor, budget_for(file.config, options), use_cache=not options.no_cache)
    with Scorer(panel, models, caller.interrupt, options.parallelism or os.cpu_count() or 1) as scorer:
        scorer.check(problems)
        scorer.check_ready(problems)
        _check_evidence(run, file, redactor, problems)
        problems.raise_errors()
        caller.warn(problems.warnings)
        hooks = Hooks.of(file, run, redactor, caller.warn)
        runs_hooks = not file.is_copy  # they belong to a project that is not here
        with run.locked(), ExitStack() as services:
            if runs_hooks:  # first, so that a failure costs none of the run's verdicts
                before_scoring(hooks, services.enter_context(closing(Warden(caller.interrupt))))
            run.reopen()
            hashes = {case.id: case.answers_hash for case in cases}
            trials = [
                each.changed(answers_hash=hashes.get(each.task_id, each.answers_hash)) for each in manifest.case_matrix
            ]
            save_answers(run.path, cases, redactor.fresh(), replacing=True)
            fields = {
                "options": _remembered(manifest, options, baseline),
                **config_fields(file, redactor, manifest.conditions, manifest.pins),
            }
            run.save_manifest(manifest.changed(judging=panel.judging, case_matrix=trials, **fields))
            rows = _judge_all(run, scorer, hooks.redactor, caller)
            services.close()
            report_hooks = partial(before_report, hooks, caller) if runs_hooks else lambda: None
            return finish(run, rows, caller, models, tracked=not options.no_mlflow, before_report=report_hooks)


def _baseline(run: RunDirectory, file: ConfigFile, options: RunOptions, problems: Problems) -> Found | None:
    if options.baseline:
        found = load_baseline(options.baseline, file)
        if found.path == run.path:
            raise UsageError("--baseline: a run cannot be compared with itself")
        return found
    if not (kept := run.manifest.judging.baseline):
        return None
    if not (found := find_again(kept, file)).path:
        problems.warn(None, f"the baseline {kept.run_id} is gone; using the run's own copy of its scores")
    return found


def _panel(manifest: Manifest, file: ConfigFile, options: RunOptions, found: Found | None, problems: Problems) -> Panel:
    declared = {judge.name for judge in file.config.judges}
    for_tasks = [
        each.name
        for each in manifest.judging.judges
        if each.builtin == f"task/{each.name}" and each.name not in declared
    ]
    panel = load_panel(file, replace(options, baseline=None, skill=manifest.options.get("skill")), problems, for_tasks)
    if not found:
        return panel
    had_pairwise = bool(manifest.judging.pairwise and not options.baseline)
    judging, pairwise = compared_with(found, panel.judging, file, options, problems, had_pairwise=had_pairwise)
    return replace(panel, judging=judging, members=[*panel.members, pairwise] if pairwise else panel.members)


def _remembered(manifest: Manifest, options: RunOptions, found: Found | None) -> dict[str, Any]:
    """So that the next `score` or `--resume` judges as this one did."""
    now = {name: getattr(options, name) for name in _KEPT} | {"baseline": found and found.baseline.name}
    others = {name: value for name, value in manifest.options.items() if name not in now}
    return others | {name: value for name, value in now.items() if value}


def _judge_all(run: RunDirectory, scorer: Scorer, redactor: Redactor, caller: Caller) -> list[Row]:
    rows = {row.case_id: row for row in run.rows()}

    def save(row: Row) -> None:
        rows[row.case_id] = row
        caller.trial_judged(row)

    caller.run_started(run.path, len(rows), 0)
    for row in list(rows.values()):
        scorer.submit(run.path, row, redactor, save, again=True)
    scorer.wait()
    return list(rows.values())


def _check_evidence(run: RunDirectory, file: ConfigFile, redactor: Redactor, problems: Problems) -> None:
    """A judge that looks for something bad would pass where there is nothing left to look at."""
    stored = run.manifest.judging.view
    for path in file.config.output_paths:
        if path not in stored.paths:
            problems.warn("outputs", f"the run did not collect {path!r}, so judges do not see it")
    for name, is_wanted in file.config.traces:
        if is_wanted and not getattr(stored, name):
            problems.warn(f"traces.{name}", "was off during the run, so judges do not see it")
    rows = run.rows()
    for row in (row for row in rows if row.is_measured):
        for path, count in row.collected.items():
            folder = Path(run.case_folder(row.case_id), path)
            if (left := sum(1 for _ in trees.files_under(folder))) < count:
                problems.error(None, f"{short_path(folder)} has only {left} of the {count} stored files; restore them")
    warn_of_unknown_secrets(rows, redactor, problems)


def _config(manifest: Manifest, options: RunOptions, problems: Problems) -> ConfigFile:
    if options.config:
        return load_config(options.config, problems)
    path = Path(manifest.config_chain[-1]).resolve()
    if path.exists() and load_config(path, Problems()).eval_name == manifest.eval_name:
        return load_config(path, problems)
    problems.warn(None, f"this eval's {short_path(path)} is not here; using the run's own copy of it")
    return stored_config(manifest, problems)


def _cases(file: ConfigFile, manifest: Manifest, problems: Problems) -> list[Case]:
    """The run's cases that the dataset still has, with the input that the agent was given."""
    if file.is_copy:
        return []
    try:
        dataset = find_dataset(file)
    except UsageError as error:
        problems.warn("dataset.path", f"{error}; using the run's own copy of the annotations")
        return []
    trials = {trial.task_id: trial for trial in manifest.case_matrix}
    wanted = [name for name in case_ids(dataset) if name in trials]
    unchanged = []
    for case in load_cases(file, dataset, wanted, problems) if wanted else []:
        if case.hash_at(trials[case.id].repo_commit) == trials[case.id].task_hash:
            unchanged.append(case)
        else:
            edited = "its input or its checks were" if case.task else "its input was"
            problems.warn(None, f"{edited} edited since the run, so it keeps the annotations it had then", case.id)
    return unchanged
