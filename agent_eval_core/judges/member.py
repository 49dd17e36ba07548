"""A judge as the scorer runs it."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from agent_eval_core.config.judges import Judge
from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.judges.python_judge import PythonJudge
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.records import Row, Verdict
from agent_eval_core.store.manifest import JudgeInfo

CHECK_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Hearing:
    """One trial before the judges that need a model."""

    run: Path
    row: Row
    view: View
    models: Models
    interrupt: threading.Event
    meter: Meter = field(default_factory=Meter)

    def evidence(self) -> Evidence:
        """The agent's text keeps its markers, so no filter or cut in a template can expose a part of a secret."""
        secrets = self.models.redactor.secrets
        return Evidence(str(self.run), self.row.case_id, self.row.task_id, self.view, secrets, reveals=False)


class ModelJudge(ABC):
    @abstractmethod
    def check_ready(self) -> None:
        """Raises UsageError if a model, a key or an agent is missing. `validate` does not call it."""

    @abstractmethod
    async def judge(self, hearing: Hearing) -> Verdict:
        """A ModelError becomes an errored verdict. The call is cancelled when the run is interrupted."""


@dataclass(frozen=True, kw_only=True)
class Member:
    info: JudgeInfo
    python: PythonJudge | None = None
    """The whole judge, or only the `if` of one that needs a model."""
    model: ModelJudge | None = None
    files: tuple[Path, ...] = ()
    """The project's files that define it. The agent must not see them."""


def condition_of(judge: Judge) -> PythonJudge | None:
    """The `if` of a judge that needs a model."""
    if not judge.condition:
        return None
    return PythonJudge(judge.name, judge.condition, None, None, {}, "", None, CHECK_SECONDS, judge.step)
