"""The `expectations` builtin: asks about each of a case's sentences on its own."""

import asyncio
from dataclasses import dataclass, replace

from agent_eval_core.judges.member import Hearing, ModelJudge
from agent_eval_core.judges.model.grader import Grader
from agent_eval_core.llm.question import ModelError
from agent_eval_core.records import Verdict

_MARKS = {True: "✓", False: "✗", None: "?"}


@dataclass(frozen=True)
class Expectations(ModelJudge):
    grader: Grader

    def check_ready(self) -> None:
        self.grader.check_ready()

    async def judge(self, hearing: Hearing) -> Verdict:
        """One that is not met fails the trial, whatever became of the others."""
        annotations = hearing.evidence().annotations_as_written()
        sentences = annotations.get("expectations") or annotations.get("expected_output")
        if not sentences:
            return Verdict.skipped("the case has no expectations")
        sentences = list(map(str, sentences if isinstance(sentences, list) else [sentences]))
        verdicts = await asyncio.gather(*(self._ask(sentence, hearing) for sentence in sentences))
        values = [None if verdict.value is None else bool(verdict.value) for verdict in verdicts]
        if None in values and False not in values:
            raise ModelError(verdicts[values.index(None)].error)
        told = sorted(zip(values, sentences, verdicts, strict=True), key=lambda each: bool(each[0]))
        lines = [f"{_MARKS[value]} {text}: {each.rationale or each.error}" for value, text, each in told]
        return Verdict.scored(all(values), "\n".join([f"{values.count(True)} of {len(values)} met", *lines]))

    async def _ask(self, sentence: str, hearing: Hearing) -> Verdict:
        prompt = replace(self.grader.prompt, arguments={"expectation": sentence})
        return await replace(self.grader, prompt=prompt).judge(hearing)
