"""Adds `--baseline` and `reward` to what a run is judged by."""

from contextlib import suppress

from agent_eval_core.analysis.reward import check_reward
from agent_eval_core.baseline.find import Found, load_baseline
from agent_eval_core.config.dataset import case_ids, find_dataset
from agent_eval_core.config.judges import PAIRWISE, Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.judges.member import Member
from agent_eval_core.options import RunOptions
from agent_eval_core.store.manifest import Judging

_KEY = f"judges[{PAIRWISE}]"


def with_baseline(
    judging: Judging, file: ConfigFile, options: RunOptions, problems: Problems
) -> tuple[Judging, Member | None]:
    """The judging as it is stored, and the pairwise judge if there is to be one."""
    check_reward(file.config, problems)
    judging = judging.changed(reward=file.config.reward)
    if options.baseline:
        with problems.collect():
            found = load_baseline(options.baseline, file)
            if options.run_id and found.path == file.runs_folder / options.run_id:
                raise UsageError("--baseline: a run cannot be compared with itself; choose another --run-id")
            _warn_if_unrelated(found, file, options, problems)
            return compared_with(found, judging, file, options, problems)
    elif (judge := _declared(file)) and not options.no_llm_judges:
        from agent_eval_core.baseline.pairwise import load_pairwise

        with problems.collect(_KEY):  # its mistakes must not wait for the first run that has a baseline
            load_pairwise(judge, file, options, problems)
    return judging, None


def compared_with(
    found: Found,
    judging: Judging,
    file: ConfigFile,
    options: RunOptions,
    problems: Problems,
    *,
    had_pairwise: bool = False,
) -> tuple[Judging, Member | None]:
    """Without a model there are still the paired differences. Only a threshold or earlier verdicts make one a must."""
    judging, judge = judging.changed(baseline=found.baseline), _declared(file)
    is_needed = had_pairwise or PAIRWISE in judging.thresholds
    if options.no_llm_judges:
        return judging.changed(dropped=[*judging.dropped, PAIRWISE]) if judge or is_needed else judging, None
    if found.baseline.why_no_pairwise and not is_needed:
        return judging, None
    from agent_eval_core.baseline.pairwise import load_pairwise, pairwise_member

    with problems.collect(_KEY):
        definition = load_pairwise(judge or Judge(name=PAIRWISE), file, options, problems)
        try:
            if not is_needed:
                definition.adviser.check_ready()
        except UsageError as error:
            reason = str(error) if definition.adviser.name else "no judge model is named"
            if judge:
                problems.warn(_KEY, f"is left out, so only the scores are compared: {reason}")
            return judging.changed(baseline=found.baseline.changed(why_no_pairwise=reason)), None
        member = pairwise_member(definition, found)
        return judging.changed(pairwise=member.info), member
    return judging, None


def _declared(file: ConfigFile) -> Judge | None:
    return next((judge for judge in file.config.judges if judge.name == PAIRWISE), None)


def _warn_if_unrelated(found: Found, file: ConfigFile, options: RunOptions, problems: Problems) -> None:
    with suppress(UsageError):  # a missing dataset is reported by those who need it
        cases = {name.rstrip("/") for name in options.cases or case_ids(find_dataset(file))}
        if cases.isdisjoint(trial.task_id for trial in found.baseline.trials):
            problems.warn(None, f"--baseline: {found.baseline.run_id} has none of these cases, so nothing is compared")
