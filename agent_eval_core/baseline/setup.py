"""Adds `--baseline` to what a run is judged by."""

from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems
from agent_eval_core.judges.member import Member
from agent_eval_core.options import RunOptions
from agent_eval_core.store.manifest import Judging


def with_baseline(
    judging: Judging, file: ConfigFile, options: RunOptions, problems: Problems
) -> tuple[Judging, Member | None]:
    """The judging as it is stored, and the pairwise judge if there is to be one."""
    if options.baseline:
        problems.error(None, "--baseline is not supported yet")
    return judging, None
