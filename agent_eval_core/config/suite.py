"""A config with everything that it points to: the cases and the judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.config.dataset import Case, case_ids, find_dataset, load_cases
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems, reading_files
from agent_eval_core.judges.panel import Panel, load_panel
from agent_eval_core.lint.judges import lint_judges
from agent_eval_core.lint.record import Record
from agent_eval_core.options import RunOptions
from agent_eval_core.store.layout import RESERVED_IN_CASE


@dataclass(frozen=True, kw_only=True)
class Suite:
    file: ConfigFile
    dataset: Path
    cases: Sequence[Case]
    is_subset: bool
    """`--cases` left some out."""
    panel: Panel

    @property
    def config(self) -> EvalConfig:
        return self.file.config


def load_suite(file: ConfigFile, options: RunOptions, problems: Problems) -> Suite:
    problems = file.attributing(problems)
    dataset, cases, total = file.folder, [], 0
    with problems.collect("dataset.path"), reading_files():
        dataset = find_dataset(file)
        cases = load_cases(file, dataset, [name.rstrip("/") for name in options.cases or ()], problems)
        total = len(case_ids(dataset))
    _check_outputs(file.config, problems)
    panel = load_panel(file, options, problems)
    is_subset = len(cases) < total
    problems.extend(lint_judges(file.config, panel.members, Record(file.config, dataset, () if is_subset else cases)))
    return Suite(file=file, dataset=dataset, cases=cases, is_subset=is_subset, panel=panel)


def _check_outputs(config: EvalConfig, problems: Problems) -> None:
    for index, output in enumerate(config.outputs):
        key = f"outputs[{index}].path"
        if output.path == ".":
            problems.warn(key, "'.' is the whole workspace; judges find the agent's files there under _modified/")
        elif output.path and output.path.partition("/")[0] in RESERVED_IN_CASE:
            problems.error(
                key, f"{output.path!r} is a name that the run directory uses; have the agent write elsewhere"
            )
