"""`run` with several configs: all are checked before any starts, and the worst ending is the command's."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rich.text import Text

from agent_eval_core.cli.display import STOP_SIGNALS
from agent_eval_core.cli.output import STYLES, console, print_json, print_problems
from agent_eval_core.cli.terminal import print_grid
from agent_eval_core.errors import Problem, Problems, UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import run as pipeline
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.reports.lines import Line
from agent_eval_core.text import one_line

_EXIT_INCOMPLETE = 3
_BEST_FIRST = (0, 4, _EXIT_INCOMPLETE, 1)
"""Any other exit code is a signal's, and is worse."""


@dataclass(frozen=True)
class Ending:
    """Of one config."""

    exit_code: int
    line: Line
    data: dict[str, Any] = field(default_factory=dict)
    """What `--json` prints. It is whole only with that flag."""
    cost_usd: float = 0.0

    @property
    def is_interrupted(self) -> bool:
        return self.exit_code not in _BEST_FIRST


def run_several(
    configs: Sequence[Path], options: RunOptions, run_one: Callable[[RunOptions], Ending], *, as_json: bool
) -> int:
    _check_all(configs, options)
    endings: dict[Path, Ending] = {}
    for config in configs:
        if any(ending.is_interrupted for ending in endings.values()):
            endings[config] = _not_run("an earlier run was interrupted")
            continue
        spent = sum(ending.cost_usd for ending in endings.values())
        left = None if options.max_cost is None else max(options.max_cost - spent, 0)
        try:
            with _keeping_signal_handlers():
                endings[config] = run_one(replace(options, config=config, max_cost=left))
        except UsageError as error:  # something changed since the check
            print_problems(error.problems)
            endings[config] = _not_run(str(error))
    exit_code = worst_exit_code([ending.exit_code for ending in endings.values()])
    if as_json:
        runs = [
            {"config": short_path(path), "exit_code": each.exit_code, **each.data} for path, each in endings.items()
        ]
        print_json({"exit_code": exit_code, "runs": runs})
    else:
        console().print()
        print_grid([_summary_row(config, ending.line) for config, ending in endings.items()], indent=0)
    return exit_code


def worst_exit_code(codes: Sequence[int]) -> int:
    return max(codes, key=lambda code: _BEST_FIRST.index(code) if code in _BEST_FIRST else code)


def _check_all(configs: Sequence[Path], options: RunOptions) -> None:
    problems, folders = Problems(), dict[Path, Path]()
    for config in configs:
        try:
            plan, _ = pipeline.dry_run(replace(options, config=config), Caller())
        except UsageError as error:
            problems.extend(replace(problem, file=problem.file or config) for problem in error.problems)
            continue
        first = folders.setdefault(plan.suite.file.runs_folder, config)
        if first != config and (options.run_id or options.resume):
            flag = "--run-id" if options.run_id else "--resume"
            message = f"keeps its runs with those of {short_path(first)}, so {flag} would name one run for both"
            problems.extend([Problem(message, file=config)])
    problems.raise_errors()


def _not_run(reason: str) -> Ending:
    return Ending(_EXIT_INCOMPLETE, Line("unsure", "NOT RUN", reason), {"error": reason})


def _summary_row(config: Path, line: Line) -> tuple[Text | str, ...]:
    verdict = Text(f"{line.mark} {line.subject}", f"bold {STYLES[line.tone]}")
    return verdict, one_line(short_path(config)), one_line(line.text)


@contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """A finished run's handlers would swallow a Ctrl-C that comes before the next run has its own."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
