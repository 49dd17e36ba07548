"""`init`."""

import shlex
from contextlib import suppress
from pathlib import Path

from agent_eval_core.cli.flags import AsJson
from agent_eval_core.cli.output import print_json, print_problems
from agent_eval_core.config.discovery import discover
from agent_eval_core.errors import Problems, UsageError, reading_files, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.prepare import prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.starter.drafts import CONFIG, draft_for
from agent_eval_core.starter.subjects import find_subject
from agent_eval_core.text import plural, printable


def init(
    path: Path = Path(),
    /,
    *,
    skill: str | None = None,
    repository: bool = False,
    force: bool = False,
    json: AsJson = False,
) -> None:
    """Write a first config and cases into eval/ of the working directory.

    Parameters
    ----------
    path
        A skill, a plugin, a project that has skills, or a git repository.
    skill
        Which one, if there are several.
    repository
        Test the work on the repository itself, even if it has skills.
    force
        Overwrite the files of an earlier init.
    """
    if skill and repository:
        raise UsageError("--skill and --repository exclude each other")
    with reading_files():
        draft = draft_for(find_subject(path, skill, as_repository=repository))
    written, config = list(map(short_path, draft.write(overwrites=force))), draft.folder / CONFIG
    if not json:
        print(printable("\n  ".join([f"Wrote a suite for {draft.about}", *written])), flush=True)
    with prepare(RunOptions(config=config), Caller()) as prepared:
        prepared.problems.raise_errors()
    print_problems(prepared.problems.warnings)
    command, trials = _run_command(config), len(prepared.plan.trials)
    if json:
        print_json({"config": short_path(config), "files": written, "trials": trials, "next": command})
    else:
        print(f"\nNext, run its {plural(trials, 'trial')} with your Claude Code login:\n  {command}")


def _run_command(config: Path) -> str:
    with suppress(UsageError):
        if discover(Path.cwd(), Problems()) == config:
            return "agent-eval run"
    return shlex.join(["agent-eval", "run", "--config", short_path(config)])
