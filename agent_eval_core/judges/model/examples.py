"""Cases that someone reviewed in earlier runs, shown to a judge so that it grades to their standard."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from agent_eval_core.agents.events import shortened
from agent_eval_core.config.judges import Examples
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.judges.member import Hearing
from agent_eval_core.judges.model.fence import fenced
from agent_eval_core.judges.model.listing import files_listing
from agent_eval_core.store import layout
from agent_eval_core.store.location import stored_runs
from agent_eval_core.store.review import REVIEW, load_review

_LONGEST_EXCERPT = 1200


class _Review(NamedTuple):
    run: Path
    trial_id: str
    comment: str

    @property
    def label(self) -> str:
        return "fail" if self.comment else "pass"

    def is_of(self, case: str) -> bool:
        return f"{self.trial_id}__".startswith(f"{case}__")


class Reviews:
    def __init__(self, wanted: Examples, file: ConfigFile, key: str, problems: Problems) -> None:
        self._wanted = wanted
        newest: dict[str, list[_Review]] = {}
        for run in sorted(stored_runs(file.runs_folder), key=_reviewed_at, reverse=True):
            try:
                for review in _reviews_in(run):
                    newest.setdefault(review.trial_id, []).append(review)
            except UsageError as error:
                problems.warn(key, f"left out a review: {error}")
        self._by_trial = dict(sorted(newest.items()))
        if not any(review.label in wanted.mix for reviews in newest.values() for review in reviews):
            problems.warn(key, f"there are none yet: no run of {file.eval_name} has such a case in its {REVIEW}")

    def text_for(self, hearing: Hearing) -> str:
        """Never from the case or the run that is being judged. The labels take turns."""
        usable = (
            next((each for each in reviews if each.run != hearing.run and not each.is_of(hearing.row.task_id)), None)
            for reviews in self._by_trial.values()
        )
        found = list(filter(None, usable))
        by_label = ([each for each in found if each.label == label] for label in dict.fromkeys(self._wanted.mix))
        chosen = [review for turn in zip_longest(*by_label) for review in turn if review][: self._wanted.count]
        if not chosen:
            return ""
        heading = "## Other cases, as a reviewer graded them\n\nThey show the standard, and are not the work to grade."
        return "\n\n".join([heading, *(_shown(review, hearing.view) for review in chosen)])


def _reviewed_at(run: Path) -> float:
    return path.stat().st_mtime if (path := run / REVIEW).exists() else 0


def _reviews_in(run: Path) -> Iterator[_Review]:
    for trial_id, comment in load_review(run).comments.items():
        if (run / layout.CASES / trial_id).is_dir():
            yield _Review(run, trial_id, comment)


def _shown(review: _Review, view: View) -> str:
    outputs = Evidence(str(review.run), review.trial_id, review.trial_id, view, {}).outputs()
    work = files_listing(outputs["files"], fence=str) if outputs["files"] else outputs["conversation"]
    parts = (
        f"### Example: {review.label}",
        shortened(outputs["inputs"], _LONGEST_EXCERPT),
        fenced(shortened(work, _LONGEST_EXCERPT)),
        review.comment and f"The reviewer said: {shortened(review.comment, _LONGEST_EXCERPT)}",
    )
    return "\n\n".join(filter(None, parts))
