"""`optimize`."""

import signal
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from agent_eval_core.analysis.results import EXIT_CODES
from agent_eval_core.cli.display import display
from agent_eval_core.cli.flags import AsJson, Config
from agent_eval_core.cli.optimize_lines import outcome_lines, split_lines
from agent_eval_core.cli.output import console, print_json, print_problems
from agent_eval_core.errors import UsageError
from agent_eval_core.optimize.loop import Loop, Settings
from agent_eval_core.options import RunOptions


def optimize(
    *,
    config: Config = None,
    target: Path | None = None,
    iterations: Annotated[int, Parameter(validator=Number(gte=1))] = 3,
    max_cost: float | None = None,
    apply: bool = False,
    held_out: Annotated[float, Parameter(validator=Number(gt=0, lt=1))] = 0.5,
    editor_model: str | None = None,
    editor_command: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    variant: str | None = None,
    agent: str | None = None,
    trials: int | None = None,
    parallelism: int | None = None,
    reuse: str | None = None,
    dry_run: bool = False,
    json: AsJson = False,
) -> int:
    """Have an agent improve a skill or context file, and keep what also helps on cases that it never saw.

    Parameters
    ----------
    target
        The file or folder to edit. By default, the skill under test, or else the only overlay or context file.
    iterations
        How many edits to try at most.
    max_cost
        US dollars for the editor, the agents and the judges together. By default, 20.
    apply
        Write the best version to your files. Otherwise there is only a patch.
    held_out
        The share of the cases that the editor never sees.
    editor_model
        The model of the editor, which is Claude Code. By default, the Claude model under test, or else sonnet.
    editor_command
        Another program to edit with. {args} is its prompt.
    model
        The model under test, in place of models.skill.
    effort
        The reasoning effort, in place of runner.effort.
    variant
        The variant to improve.
    agent
        The agent profile to run.
    trials
        How many times to run each case. More trials, less noise.
    parallelism
        How many agents run at once.
    reuse
        An earlier run of your files, whose unchanged trials are taken over.
    dry_run
        Check everything and print the target and the split, but run and write nothing.
    """
    options = RunOptions(
        config=config,
        model=model,
        effort=effort,
        variant=[variant] if variant else None,
        agent=[agent] if agent else None,
        trials=trials,
        parallelism=parallelism,
        reuse=reuse,
        max_cost=max_cost,
    )
    settings = Settings(
        run=options,
        target=target,
        iterations=iterations,
        held_out=held_out,
        editor_model=editor_model,
        editor_command=editor_command,
    )
    with display() as shown:
        loop = Loop(settings, shown)
        if not dry_run:
            loop.run()
    exit_code = 0 if dry_run else _conclude(loop, apply=apply and not shown.interrupt.is_set())
    if shown.interrupt.is_set():
        exit_code = 128 + (shown.signal or signal.SIGINT)
    if json:
        print_json({"exit_code": exit_code, **loop.evidence.model_dump(mode="json")})
    else:
        for line in split_lines(loop.evidence) if dry_run else outcome_lines(loop.evidence):
            console().print(line, soft_wrap=True)
    return exit_code


def _conclude(loop: Loop, *, apply: bool) -> int:
    if not loop.evidence.patch:
        return EXIT_CODES["fail" if loop.evidence.is_measured else "incomplete"]
    try:
        if apply:
            loop.apply()
    except UsageError as error:
        print_problems(error.problems)
        return EXIT_CODES["incomplete"]
    return 0
