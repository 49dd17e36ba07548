"""Asks a model which of two trials did better, once in each order, because models favour a position."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.analysis.tally import LOSS, TIE, WIN
from agent_eval_core.baseline.adviser import Adviser
from agent_eval_core.baseline.find import Found
from agent_eval_core.baseline.work import both_sides
from agent_eval_core.config.judges import PAIRWISE, Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.hashing import hash_value
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.member import Hearing, Member, ModelJudge, condition_of
from agent_eval_core.judges.model.samples import combined
from agent_eval_core.judges.model.sources import context_sources, is_for_the_agent, main_source
from agent_eval_core.judges.python_judge import compile_condition
from agent_eval_core.llm.question import Json, ModelError
from agent_eval_core.options import RunOptions
from agent_eval_core.records import Outcome, Verdict
from agent_eval_core.store.manifest import JudgeInfo

_ROLE = (
    "You compare two attempts at the same task, A and B. Their order is arbitrary, and length is no merit in itself. "
    "Prefer one only if it is really better."
)
_USUAL_INSTRUCTIONS = (
    "Decide which attempt serves the task better. Weigh whether it does all that was asked, whether it is correct, "
    "whether it keeps to the point, and how well it is made."
)
_FIELDS = {
    "reasoning": {"type": "string", "description": "The differences that matter, in a few sentences"},
    "preferred": {"type": "string", "enum": [WIN, LOSS, TIE]},
}
_SWAPPED = {WIN: LOSS, LOSS: WIN, TIE: TIE}
_UNUSED_KEYS = ("check", "module", "builtin", "agent", "examples", "step", "score_range", "feedback_type", "arguments")


@dataclass(frozen=True, kw_only=True)
class Definition:
    judge: Judge
    adviser: Adviser
    instructions: str
    samples: int
    files: Sequence[Path]


def load_pairwise(judge: Judge, file: ConfigFile, options: RunOptions, problems: Problems) -> Definition:
    for key in (key for key in _UNUSED_KEYS if getattr(judge, key)):
        problems.warn(f"judges[{PAIRWISE}].{key}", "has no effect: this judge only asks a model which side is better")
    try:
        compile_condition(judge.condition or "0")
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"its if is not valid Python: {error.args[0]}") from None
    main = main_source(judge, file) if judge.llm_rubric or judge.prompt or judge.prompt_file else None
    if main and "{{" in main.text:
        problems.warn(f"judges[{PAIRWISE}].{main.key}", "is sent as it is written; the task and both sides follow it")
    context = [(source.path, source.text) for source in context_sources(judge, file, problems) if source.path]
    texts = [
        main.text if main else _USUAL_INSTRUCTIONS,
        *(f"## Context: {path.name}\n\n{text}" for path, text in context),
    ]
    private = [path for path, _ in context if not is_for_the_agent(path, file)]
    return Definition(
        judge=judge,
        adviser=Adviser(judge, file, problems, role=_ROLE, tool="submit_comparison", fields=_FIELDS),
        instructions="\n\n".join(text.strip() for text in texts),
        samples=options.samples or judge.samples,
        files=[main.path, *private] if main and main.path else private,
    )


def pairwise_member(definition: Definition, found: Found) -> Member:
    judge = definition.judge
    parts = [definition.instructions, definition.adviser.name, definition.samples, judge.condition]
    info = JudgeInfo(
        name=PAIRWISE,
        judge_type="pairwise",
        description=judge.description,
        needs_model=True,
        hash=hash_value([*parts, judge.provider_options, found.baseline.identity]),
    )
    return Member(info=info, python=condition_of(judge), model=_Pairwise(definition, found), files=(*definition.files,))


@dataclass(frozen=True)
class _Pairwise(ModelJudge):
    definition: Definition
    found: Found

    def check_ready(self) -> None:
        self.definition.adviser.check_ready()

    async def judge(self, hearing: Hearing) -> Verdict:
        row, (baseline, path, view) = hearing.row, self.found
        if not (trials := baseline.cases_for(row.condition).get(row.task_id)):
            return Verdict.skipped("the baseline does not have this case")
        if not path:
            if (earlier := row.verdicts.get(PAIRWISE)) and earlier.status == "scored":
                return earlier
            raise ModelError(f"the files of the baseline {baseline.run_id} are gone")
        rival = trials[(row.trial_index - 1) % len(trials)]
        if rival.outcome is Outcome.UNMEASURED:
            raise ModelError("the baseline's trial was not measured")
        evidence = hearing.evidence()
        rivals = Evidence(str(path), rival.case_id, rival.task_id, view, {})
        ours, theirs = both_sides(evidence, rivals, expects_files=bool(hearing.view.paths))
        if ours == theirs:
            return Verdict.scored(TIE, "the outputs are identical")
        if ours.text == theirs.text:
            raise ModelError("the outputs differ only in binary files, which the judge is not shown")
        task = evidence.outputs()["inputs"]
        opening = self.definition.instructions + (f"\n\n## The task\n\n{task}" if task else "")
        orders = ((ours.text, theirs.text), (theirs.text, ours.text))
        prompts = [f"{opening}\n\n## Attempt A\n\n{first}\n\n## Attempt B\n\n{second}" for first, second in orders]
        passes = (self._both_ways(prompts, hearing, number) for number in range(1, self.definition.samples + 1))
        return _overall(await asyncio.gather(*passes))

    async def _both_ways(self, prompts: Sequence[str], hearing: Hearing, sample: int) -> Verdict:
        async def ask(prompt: str) -> Verdict:
            repeat = (hearing.row.trial_index, sample)
            try:
                return await self.definition.adviser.ask(prompt, _read, hearing.models, hearing.meter, repeat)
            except ModelError as error:
                return Verdict.errored(str(error))

        straight, swapped = await asyncio.gather(*map(ask, prompts))
        if failed := [each for each in (straight, swapped) if each.status == "errored"]:
            return failed[0]
        if straight.value == _SWAPPED[str(swapped.value)]:
            return straight
        return Verdict.scored(TIE, f"The answer changed with the order. With this run as A: {straight.rationale}")


def _read(answer: Json) -> Verdict:
    spellings = {side.lower(): side for side in _SWAPPED}
    if not (side := spellings.get(str(answer.get("preferred")).strip().lower())):
        raise ModelError(f"the reply prefers {answer.get('preferred')!r}, which is not A, B or tie")
    return Verdict.scored(side, str(answer.get("reasoning") or ""))


def _overall(passes: Sequence[Verdict]) -> Verdict:
    """The commonest result. If two are level, no side has won."""
    verdict = combined(passes)
    votes = [count for _, count in Counter(each.value for each in passes if each.value).most_common(2)]
    if verdict.status == "scored" and len(votes) == 2 and votes[0] == votes[1]:
        return verdict.changed(value=TIE, rationale="the samples disagree")
    return verdict
