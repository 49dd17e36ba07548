"""`review`. It exits 0 whatever the run's verdict."""

import signal
import sys
from collections.abc import Sequence

from rich.text import Text

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli import terminal
from agent_eval_core.cli.flags import AsJson, Run
from agent_eval_core.cli.output import STYLES, console, print_json, print_problems
from agent_eval_core.errors import Problem, UsageError, did_you_mean, short_path
from agent_eval_core.records import Row
from agent_eval_core.reports.lines import MARKS, Tone
from agent_eval_core.review.agreement import Agreement, agreements, has_failed
from agent_eval_core.review.work import work_of
from agent_eval_core.store import layout
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run
from agent_eval_core.store.review import REVIEW, load_review, record_answer
from agent_eval_core.text import one_line, plural, printable, some

_LONGEST_PART = 4000
_MOST_LISTED = 10
_ANSWERS = ("accept", "reject", "skip", "quit")


def review(
    run: Run,
    /,
    *,
    trial: str | None = None,
    accept: bool = False,
    reject: str | None = None,
    all: bool = False,
    report: bool = False,
    json: AsJson = False,
) -> int:
    """Grade a run's trials yourself, and see where the judges disagree.

    Parameters
    ----------
    trial
        Review only this trial.
    accept
        Record that --trial is acceptable, without asking.
    reject
        Record what is wrong with --trial, without asking.
    all
        Go on to the trials that are already reviewed.
    report
        Ask nothing, and only compare the judges with the answers so far.
    """
    is_answer = accept or reject is not None
    _check_flags(trial, accept, reject, only_reports=report or (json and not is_answer))
    results, exit_code = Results.of(open_run(find_run(run))), 0
    if trial and is_answer:
        row = _named(results, trial)
        record_answer(results.path, results.manifest.run_id, row.case_id, (reject or "").strip())
        if not json:
            _say(f"{'Accepted' if accept else 'Rejected'} {row.case_id} in {short_path(results.path / REVIEW)}")
            return 0
    elif not (report or json):
        try:
            _walk(results, [_named(results, trial)] if trial else _queue(results, with_reviewed=all))
        except EOFError:
            _say("")
        except KeyboardInterrupt:
            _say("")
            exit_code = 128 + signal.SIGINT
    _report(results, as_json=json)
    return exit_code


def _check_flags(trial: str | None, accept: bool, reject: str | None, *, only_reports: bool) -> None:
    if accept and reject is not None:
        raise UsageError("--accept and --reject exclude each other")
    if (accept or reject is not None) and not trial:
        raise UsageError("--accept and --reject need --trial")
    if reject is not None and not reject.strip():
        raise UsageError("--reject needs a comment: a review without one means that the trial is acceptable")
    if trial and only_reports:
        raise UsageError("the report is of the whole run, so it does not go with --trial")


def _named(results: Results, name: str) -> Row:
    rows = [row for row in results.rows if row.case_id == name] or [row for row in results.rows if row.task_id == name]
    if not rows:
        raise UsageError(f"the run has no trial {name!r}{did_you_mean(name, [row.case_id for row in results.rows])}")
    if len(rows) > 1:
        raise UsageError(f"the case {name!r} has several trials; name one: {some([row.case_id for row in rows])}")
    if not rows[0].is_measured:
        raise UsageError(f"{name!r} is unmeasured, so there is nothing to review: {rows[0].error}")
    return rows[0]


def _queue(results: Results, *, with_reviewed: bool) -> list[Row]:
    done, judging = load_review(results.path).feedback, results.manifest.judging
    rows = (row for row in results.rows if row.is_measured and (with_reviewed or row.case_id not in done))
    return sorted(rows, key=lambda row: (row.case_id in done, row.is_control, not has_failed(row, judging)))


def _walk(results: Results, rows: Sequence[Row]) -> None:
    """The verdicts come after the answer, so that they do not sway it."""
    earlier = load_review(results.path).comments
    for number, row in enumerate(rows, 1):
        console().rule(Text(f"{one_line(row.case_id)} · {number} of {len(rows)}", "bold"), align="left")
        for heading, text in work_of(results, row, _LONGEST_PART):
            _say(one_line(heading), "bold")
            _say("\n".join(f"  │ {line}" for line in printable(text).splitlines()))
        _say(f"All of it: {short_path(results.path / layout.CASES / row.case_id)}", "dim")
        if row.case_id in earlier:
            _say(f"Your earlier answer: {one_line(earlier[row.case_id]) or 'acceptable'}", "dim")
        if (answer := _choice()) == "quit":
            return
        if answer != "skip":
            record_answer(results.path, results.manifest.run_id, row.case_id, _comment() if answer == "reject" else "")
            terminal.print_trial(results, row)
        _say("")


def _choice() -> str:
    while True:
        typed = _ask("[a]ccept, [r]eject, [s]kip or [q]uit? ").lower()
        if answer := next((each for each in _ANSWERS if typed in (each, each[0])), None):
            return answer


def _comment() -> str:
    while not (comment := _ask("What is wrong? ")):
        pass
    return comment


def _ask(question: str) -> str:
    typed = input(question)
    if not sys.stdin.isatty():
        print()
    return printable(typed).encode(errors="replace").decode().strip()


def _report(results: Results, *, as_json: bool) -> None:
    given, path = load_review(results.path).comments, results.path / REVIEW
    measured = [row.case_id for row in results.rows if row.is_measured]
    comments = {name: given[name] for name in measured if name in given}
    if unknown := sorted(given.keys() - comments.keys()):
        print_problems([Problem(f"the run has no measured trial {some(unknown)}", "feedback", path, is_warning=True)])
    judges, rejected = agreements(results, comments), sum(map(bool, comments.values()))
    if as_json:
        counts = {"measured": len(measured), "reviewed": len(comments), "rejected": rejected}
        by_judge = [each.model_dump() | {"compared": each.compared, "agreed": each.agreed} for each in judges]
        unreviewed = [row.case_id for row in _queue(results, with_reviewed=False)]
        print_json({"file": short_path(path), **counts, "unreviewed": unreviewed, "judges": by_judge})
        return
    answers = f": {len(comments) - rejected} accepted, {rejected} rejected" if comments else ""
    _say(f"Reviewed {len(comments)} of {plural(len(measured), 'trial')}{answers}", "bold")
    if comments:
        for each in judges:
            _print_agreement(each)
        _say(f"Saved in {short_path(path)}", "dim")


def _print_agreement(judge: Agreement) -> None:
    tone: Tone = "quiet" if not judge.compared else "good" if judge.agreed == judge.compared else "bad"
    notes = "; ".join(filter(None, (judge.rule, f"{judge.not_compared} not compared" if judge.not_compared else "")))
    found = f"agrees on {judge.agreed} of {judge.compared}" if judge.compared else "cannot be compared"
    line = Text.assemble("  ", (MARKS[tone], STYLES[tone]), f" {one_line(judge.judge)} {found}")
    console().print(line + Text(f" ({notes})" if notes else "", "dim"), soft_wrap=True)
    sides = (
        (judge.too_lenient, "passed", f"{judge.rejected} that you rejected"),
        (judge.too_strict, "failed", f"{judge.accepted} that you accepted"),
    )
    for differing, verb, whole in sides:
        if differing:
            _say(f"      {verb} {len(differing)} of the {whole}")
        for each in differing[:_MOST_LISTED]:
            value = "" if isinstance(each.value, bool) else f"{each.value:.4g}"
            said = {"you": each.comment, "judge": ", ".join(filter(None, (value, each.rationale)))}
            _say(
                f"        {each.trial}  " + " · ".join(f"{who}: {one_line(text)}" for who, text in said.items() if text)
            )
        if differing[_MOST_LISTED:]:
            _say(f"        and {len(differing) - _MOST_LISTED} more, which --json lists", "dim")


def _say(text: str, style: str = "") -> None:
    console().print(Text(printable(text), style), soft_wrap=True)
