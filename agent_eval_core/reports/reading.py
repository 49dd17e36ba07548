"""Asks the judges' model what it makes of a run, for `analysis.md`. Nothing here can change the verdict."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from typing import Any

from agent_eval_core.baseline.adviser import Adviser
from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.judges.model.fence import fenced
from agent_eval_core.judges.model.members import model_name
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Json, ModelError
from agent_eval_core.reports.view import RunView
from agent_eval_core.store.manifest import Judging, Reading
from agent_eval_core.text import one_line

_ROLE = (
    "You explain the results of an eval of a coding agent to the engineer who ran it. The verdict and the figures are "
    "settled: do not dispute or repeat them. Look for what the weak trials have in common and for the likely cause, "
    "in the agent or in a judge. Name the trials that you rely on, and say so if the results do not show a cause. "
    "Write plain sentences with no markup."
)
_SENTENCES = {"type": "array", "items": {"type": "string"}}
_FIELDS = {
    "summary": {"type": "string", "description": "Two or three sentences"},
    "findings": {**_SENTENCES, "description": "Up to five patterns, the weightiest first"},
    "next_steps": {**_SENTENCES, "description": "Up to three changes to try"},
}
_MOST_TRIALS = 25
_LONGEST_TEXT = 500
_SECONDS = 180
_POLL_SECONDS = 0.1


def read_results(
    view: RunView, file: ConfigFile, models: Models, meter: Meter, stop: threading.Event
) -> Reading | None:
    """`models` must be new: it is used and closed on a loop of its own."""
    if not (name := _model_for(view.results.manifest.judging, file)):
        return None

    def read(answer: Json) -> Reading:
        lists = {key: answer.get(key) or [] for key in ("findings", "next_steps")}
        summary = answer.get("summary")
        if not summary or not isinstance(summary, str) or not all(isinstance(each, list) for each in lists.values()):
            raise ModelError("the reply is not a summary with findings and next steps")
        return Reading(model=name, summary=summary, **{key: list(map(str, each)) for key, each in lists.items()})

    try:
        judge = Judge(name="analysis", model=name)
        adviser = Adviser(judge, file, Problems(), role=_ROLE, tool="submit_analysis", fields=_FIELDS)
        adviser.check_ready()
        question = adviser.ask("\n".join(_described(view)), read, models, meter)
        return asyncio.run(_until_stopped(question, models, stop))
    except Exception as error:  # the run is judged and paid for, and must get its reports whatever happens here
        reason = str(error) if isinstance(error, ModelError | UsageError) else repr(error)
        return Reading(model=name, error=one_line(models.redactor.text(reason), _LONGEST_TEXT))


def _model_for(judging: Judging, file: ConfigFile) -> str | None:
    in_use = {judge.name for judge in judging.everyone if judge.needs_model}
    judges = [Judge(name="analysis"), *(judge for judge in file.config.judges if judge.name in in_use)]
    return next(filter(None, (model_name(judge, file) for judge in judges)), None)


async def _until_stopped(question: Coroutine[Any, Any, Reading], models: Models, stop: threading.Event) -> Reading:
    task = asyncio.create_task(question)
    try:
        for _ in range(round(_SECONDS / _POLL_SECONDS)):
            if (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
                return task.result()
            if stop.is_set():
                raise ModelError("the run was interrupted")
        raise ModelError(f"there was no answer in {_SECONDS} seconds")
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        with suppress(Exception):
            await models.close()


def _described(view: RunView) -> Iterator[str]:
    """No times, ids or judge costs: the same results must make the same request, which the cache then answers."""
    manifest = view.results.manifest
    yield f"# {view.title}\n{manifest.description}\nVerdict: {view.verdict.subject}, {view.verdict.text}"
    yield from (f"- {line.subject}: {line.text}" for line in view.reasons)
    if view.experiment:
        yield from (
            f"- {each.subject} against {each.reference}: {each.finding}" for each in view.results.experiment.rivalries
        )
    about = {judge.name: judge.description for judge in manifest.judging.everyone}
    for condition, judges in view.judges.items():
        yield f"\n## Judges {condition or ''}"
        for each in judges:
            yield f"- {each.name}: {fenced(each.result)}; scored {each.counts}. {about.get(each.name, '')}"
    for comparison in view.comparisons:
        yield f"\n## Against the baseline {comparison.condition.info.name or ''}"
        yield from (f"- {each.name}: {each.figures}, {each.finding}" for each in comparison.differences)
        yield from (f"- {line.subject}: {line.text}" for line in comparison.details(_MOST_TRIALS))
        yield from (f"- {caution}" for caution in comparison.cautions)
    rewards = view.results.rewards
    trials = sorted(view.trials, key=lambda trial: (not trial.faults, rewards[trial.row.case_id].value or 0))
    yield f"\n## The weakest {min(len(trials), _MOST_TRIALS)} of {len(trials)} trials"
    for trial in trials[:_MOST_TRIALS]:
        lines = (
            one_line(" | ".join(filter(None, line[1:])), _LONGEST_TEXT) for line in (trial.ending, *trial.verdicts)
        )
        yield f"\n### {trial.row.case_id}\n" + fenced("\n".join(lines))
