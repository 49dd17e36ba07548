"""A config with everything that it points to: the cases and the judges."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from agent_eval_core.config.case import Case
from agent_eval_core.config.case_lists import read_list
from agent_eval_core.config.dataset import case_ids, find_dataset, load_cases
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems, UsageError, did_you_mean, reading_files
from agent_eval_core.judges import task_judges
from agent_eval_core.judges.panel import Panel, load_panel
from agent_eval_core.lint.judges import lint_judges
from agent_eval_core.lint.record import Record
from agent_eval_core.options import RunOptions
from agent_eval_core.store.layout import RESERVED_IN_CASE
from agent_eval_core.store.location import runs_base
from agent_eval_core.store.manifest import Pins
from agent_eval_core.workspaces.source import Source, open_source


@dataclass(frozen=True, kw_only=True)
class Suite:
    file: ConfigFile
    dataset: Path
    cases: Sequence[Case]
    is_subset: bool
    """`--cases` left some out."""
    panel: Panel
    source: Source | None = None

    @property
    def config(self) -> EvalConfig:
        return self.file.config

    @cached_property
    def is_trigger_set(self) -> bool:
        return any(case.is_listed for case in self.cases) and read_list(self.dataset).kind == "triggers"

    @property
    def answers(self) -> list[Path]:
        """What no workspace may hold. Beside a skill's `evals.json` lie the other cases' files."""
        file, dataset = self.file, self.dataset
        is_skills = dataset.is_file() and dataset.parent.name == "evals" and dataset.parent != file.project_root
        return [
            dataset.parent if is_skills else dataset,
            runs_base(),
            file.runs_folder,
            *file.chain,
            *self.panel.private_files,
        ]

    @cached_property
    def private(self) -> list[Path]:
        """Those, and the overlays whose path would tell the agent of the variants."""
        telling = []
        for name, variant in self.config.variants.items():
            for overlay in variant.overlays:
                if name in re.split(r"[/.]", overlay.source) and Path(overlay.source) != Path(overlay.target):
                    with suppress(UsageError):
                        telling.append(self.file.find(overlay.source, config_folder_first=True))
        return [*self.answers, *telling]

    def ref_of(self, case: Case) -> str | None:
        return (case.task and case.task.repo_ref) or self.config.repo.base_ref if self.config.repo else None


def load_suite(file: ConfigFile, options: RunOptions, problems: Problems, pins: Pins | None = None) -> Suite:
    problems, config = file.attributing(problems), file.config
    dataset, cases, total = file.folder, [], 0
    with problems.collect(config.dataset_key), reading_files():
        dataset = find_dataset(file)
        cases = load_cases(file, dataset, [name.rstrip("/") for name in options.cases or ()], problems)
        total = len(case_ids(dataset))
    cases = _filtered(cases, options, problems)
    _check_outputs(config, problems)
    panel = load_panel(file, options, problems, task_judges.needed_by(cases, config))
    is_subset = len(cases) < total
    record = Record(config, dataset, () if is_subset else cases, has_tasks=any(case.task for case in cases))
    problems.extend(lint_judges(config, panel.members, record))
    suite = Suite(file=file, dataset=dataset, cases=cases, is_subset=is_subset, panel=panel)
    if config.repo:
        refs = {suite.ref_of(case) or "": case.id if case.task and case.task.repo_ref else None for case in cases}
        with problems.collect("repo.path"):
            return replace(suite, source=open_source(file, refs, suite.private, pins, problems))
    return suite


def _filtered(cases: list[Case], options: RunOptions, problems: Problems) -> list[Case]:
    """A case needs one of each flag's values."""
    for key, wanted in (("category", options.category), ("difficulty", options.difficulty)):
        if wanted and cases:
            values = [str(case.annotations_as_written.get(key, case.fields.get(key, ""))) for case in cases]
            if not (cases := [case for case, value in zip(cases, values, strict=True) if value in wanted]):
                hint = did_you_mean(wanted[0], set(filter(None, values)))
                problems.error(None, f"--{key}: none of the cases has the {key} {' or '.join(wanted)}{hint}")
    return cases[: options.max_tasks]


def _check_outputs(config: EvalConfig, problems: Problems) -> None:
    for index, output in enumerate(config.outputs):
        key = f"outputs[{index}].path"
        if output.path == ".":
            problems.warn(key, "'.' is the whole workspace; judges find the agent's files there under _modified/")
        elif output.path and output.path.partition("/")[0] in RESERVED_IN_CASE:
            problems.error(
                key, f"{output.path!r} is a name that the run directory uses; have the agent write elsewhere"
            )
