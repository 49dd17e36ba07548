"""Builds the judges that need a model from their config."""

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.judges.member import Member
from agent_eval_core.options import RunOptions


def model_member(judge: Judge, file: ConfigFile, options: RunOptions, problems: Problems) -> Member:
    raise UsageError("judges that need a model are not supported yet; pass --no-llm-judges")
