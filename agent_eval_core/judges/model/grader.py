"""A judge that renders a prompt, asks it once for each sample, and combines the answers."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.member import Hearing, ModelJudge
from agent_eval_core.judges.model.fence import FENCE_RULE
from agent_eval_core.judges.model.prompt import Prompt
from agent_eval_core.judges.model.samples import combined
from agent_eval_core.judges.model.scales import Scale
from agent_eval_core.judges.model.sources import own_prompt
from agent_eval_core.llm.question import ModelError
from agent_eval_core.records import Verdict

AskOnce = Callable[[tuple[int, int]], Awaitable[Verdict]]
"""It is given the trial's and the sample's number."""
_ROLE = own_prompt("system")
_WORKSPACE = re.compile(r"(?<![\w./-])(?:/[\w.-]+)*?/agent-eval-\w{8}/cases(?:-\d+)?/[^/\s\"'`<),;]+")


@dataclass(frozen=True, kw_only=True)
class Grader(ModelJudge, ABC):
    prompt: Prompt
    scale: Scale
    samples: int

    @abstractmethod
    def prepare(self, hearing: Hearing, evidence: Evidence) -> AskOnce:
        """Does what the samples have in common."""

    async def judge(self, hearing: Hearing) -> Verdict:
        ask = self.prepare(hearing, hearing.evidence())

        async def sample(number: int) -> Verdict:
            try:
                return await ask((hearing.row.trial_index, number))
            except ModelError as error:
                return Verdict.errored(str(error))

        return combined(await asyncio.gather(*map(sample, range(1, self.samples + 1))))

    @property
    def instructions(self) -> str:
        shape = f'"rationale", your reasons in a few sentences, and then "{self.scale.field}", {self.scale.wanted}'
        return f"{_ROLE}\n\n{FENCE_RULE}\n\nYour verdict is one JSON object with two fields: {shape}."

    def rendered(self, hearing: Hearing, evidence: Evidence, *, has_files: bool = False) -> str:
        """Without the paths that differ from run to run, so that the same work makes the same request."""
        text = self.prompt.render(hearing, evidence, has_files=has_files).replace(f"{hearing.run}/", "/run/")
        return _WORKSPACE.sub("/workspace", text) if "/agent-eval-" in text else text
