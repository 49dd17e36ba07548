"""The model behind a judge, for questions that are not about one trial's grade. It may be a `runner:/` agent."""

import asyncio
import json
from collections.abc import Callable
from typing import TypeVar

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.judges.agent.invocation import ask_agent
from agent_eval_core.judges.agent.setup import judging_agent
from agent_eval_core.judges.model.fence import FENCE_RULE
from agent_eval_core.judges.model.llm_judge import NO_MODEL
from agent_eval_core.judges.model.members import model_name
from agent_eval_core.judges.model.provider_options import provider_options
from agent_eval_core.llm.endpoints import endpoint_of
from agent_eval_core.llm.ids import parse_model
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Json, Question

_T = TypeVar("_T")
_MOST_AGENTS_AT_ONCE = 4


class Adviser:
    def __init__(
        self, judge: Judge, file: ConfigFile, problems: Problems, *, role: str, tool: str, fields: Json
    ) -> None:
        """`fields` is the JSON Schema of each field of the answer."""
        self.name = model_name(judge, file)
        self._model = parse_model(self.name) if self.name else None
        is_runner = self._model and self._model.provider == "runner"
        self._agent = (
            judging_agent(judge, self.name, file, problems, is_agent=False, is_capped=False) if is_runner else None
        )
        self._places = asyncio.Semaphore(_MOST_AGENTS_AT_ONCE)
        self._options = provider_options(judge, file.config, self._model, problems, max_tokens=16_384)
        self._format, self._timeout = judge.verdict or file.config.models.judge_verdict, judge.timeout
        self._tool = tool
        self._schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        self._system = f"{role}\n\n{FENCE_RULE}\n\nAnswer with one JSON object of these fields: {json.dumps(fields)}"

    def check_ready(self) -> None:
        if not self._model:
            raise UsageError(NO_MODEL)
        if self._agent:
            self._agent.agent.version()
        else:
            endpoint_of(self._model)

    async def ask(
        self, prompt: str, read: Callable[[Json], _T], models: Models, meter: Meter, repeat: tuple[int, ...] = ()
    ) -> _T:
        assert self._model
        if self._agent:
            async with self._places:
                return await ask_agent(self._agent, f"{self._system}\n\n{prompt}", {}, read, models, meter, repeat)
        question = Question(
            model=self._model,
            system=self._system,
            prompt=prompt,
            schema=self._schema,
            tool=self._tool,
            format=self._format,
            max_tokens=self._options.max_tokens,
            extra_body=self._options.extra_body,
            timeout=self._timeout or Question.timeout,
            repeat=repeat,
        )
        return await models.ask(question, read, meter)
