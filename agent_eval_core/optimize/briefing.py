"""All that the editor is told. Nothing here is given a held-out case, an annotation or a judge's definition."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from agent_eval_core.agents.events import shortened
from agent_eval_core.analysis.results import Results
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import UsageError
from agent_eval_core.judges.model.fence import FENCE_RULE, fenced
from agent_eval_core.optimize.scores import score_of
from agent_eval_core.reports.trial_view import trial_view
from agent_eval_core.review.work import work_of
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import stored_runs
from agent_eval_core.store.review import REVIEW, load_review

COPY = "target"
BRIEFING = "failures.md"
PROMPT = (
    f"The folder {COPY}/ holds a skill or context file that guides a coding agent. {BRIEFING} shows where that agent "
    f"fell short. Read both, work out the causes that the failures share, and edit the files in {COPY}/ to remove "
    "them. Your edit is kept only if it also helps on other cases, which you cannot see, so write general guidance "
    "and never the answer to one case. Keep the edit small, and keep what already works. Of a skill's front matter "
    "change only the description. Add files only to a skill's or a context's folder. Read nothing outside this "
    "folder. End with one sentence that says what you changed and why."
)
_MOST_TRIALS = 20
_MOST_COMMENTS = 40
_LONGEST_PART = 2000


def briefing(seen: Results, file: ConfigFile, not_kept: Sequence[str]) -> str:
    """`seen` is the best version's run on the seen cases, and `not_kept` are the patches tried on it."""
    sections = [f"# Where the agent fell short\n\n{FENCE_RULE}", *_failures(seen, file)]
    if comments := list(dict.fromkeys(_comments(file, {row.task_id for row in seen.rows})))[:_MOST_COMMENTS]:
        sections += ["# What reviewers said of earlier runs", *comments]
    if not_kept:
        sections += ["# Edits that were tried and not kept", *(shortened(each, 2 * _LONGEST_PART) for each in not_kept)]
    return "\n\n".join(sections) + "\n"


def _failures(seen: Results, file: ConfigFile) -> Iterator[str]:
    # A judge with examples was shown other cases, and its rationale may quote a held-out one.
    may_quote = {judge.name for judge in file.config.judges if judge.examples}
    weak = sorted((row for row in seen.rows if score_of(seen, row) < 1), key=lambda row: score_of(seen, row))
    yield f"{len(weak)} of {len(seen.rows)} trials scored below 1. The weakest come first."
    for row in weak[:_MOST_TRIALS]:
        yield f"## {row.task_id}: score {score_of(seen, row):.2f}"
        yield from (fenced(f"{heading}:\n{text}") for heading, text in work_of(seen, row, _LONGEST_PART))
        for line in trial_view(row, seen.manifest.judging).verdicts:
            why = "" if line.subject in may_quote or not line.detail else fenced(shortened(line.detail, _LONGEST_PART))
            yield f"Judge {line.subject}: {line.text} {why}".rstrip()


def _comments(file: ConfigFile, cases: Collection[str]) -> Iterator[str]:
    """The newest run's first."""
    for path in (path for path in stored_runs(file.runs_folder) if (path / REVIEW).exists()):
        with suppress(UsageError):
            review = load_review(path)
            case_of = {trial.case_id: trial.task_id for trial in open_run(path).manifest.case_matrix}
            pulled = ((key.partition("/")[0], each.get("rationale")) for key, each in review.mlflow_feedback.items())
            for trial_id, comment in (*review.comments.items(), *pulled):
                if comment and case_of.get(trial_id) in cases:
                    yield f"- {case_of[trial_id]}: {shortened(str(comment), _LONGEST_PART)}"
