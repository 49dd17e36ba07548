"""Loads the project as `validate` does, without the cost of a new process."""

import pytest

from agent_eval_core.config.load import load_config
from agent_eval_core.config.suite import load_suite
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.plan import make_plan


class Loader:
    """Checks and plans the project in this process. Problems come back as the lines that the user reads."""

    def __init__(self, project, monkeypatch):
        monkeypatch.chdir(project.root)
        monkeypatch.delenv("AGENT_EVAL_RUNS_DIR", raising=False)
        project.checks(right="return outputs['output_content'] == outputs['annotations']['answer'], 'compared'")

    def plan(self, **flags):
        return self._load(RunOptions(**flags))[0]

    def warnings(self, **flags):
        return list(map(str, self._load(RunOptions(**flags))[1].warnings))

    def errors(self, **flags):
        with pytest.raises(UsageError) as raised:
            self._load(RunOptions(**flags))
        return [str(problem) for problem in raised.value.problems if not problem.is_warning]

    def error(self, **flags):
        [only] = self.errors(**flags)
        return only

    def _load(self, options):
        problems = Problems()
        plan = make_plan(load_suite(load_config(options.config, problems), options, problems), options, problems)
        problems.raise_errors()
        return plan, problems
