"""Edit, rerun, and keep or reject."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from agent_eval_core.analysis.results import Results
from agent_eval_core.budget import Budget
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.optimize.briefing import briefing
from agent_eval_core.optimize.editor import Editor
from agent_eval_core.optimize.evidence import EVIDENCE, PATCH, Attempt, Evidence
from agent_eval_core.optimize.scores import Change, change_between, gap_in, mean_score, setback
from agent_eval_core.optimize.split import split_cases
from agent_eval_core.optimize.target import find_target
from agent_eval_core.optimize.versions import Version, patch_between
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import run as pipeline
from agent_eval_core.pipeline.prepare import budget_for
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.store.location import unused_path
from agent_eval_core.store.run_directory import make_runs_folder, write_atomically

_USUAL_LIMIT_USD = 20.0
_Side = Literal["seen", "held-out"]
_SIDES: tuple[_Side, ...] = ("seen", "held-out")


@dataclass(frozen=True, kw_only=True)
class Settings:
    run: RunOptions
    """Its `max_cost` is for everything together."""
    target: Path | None
    iterations: int
    held_out: float
    editor_model: str | None
    editor_command: str | None


class _Measured(NamedTuple):
    version: Version
    runs: dict[_Side, Results]


class _Stop(Exception):
    pass


class Loop:
    def __init__(self, settings: Settings, caller: Caller) -> None:
        """Raises UsageError before anything is spent or written."""
        plan, _ = pipeline.dry_run(settings.run, caller)
        if not plan.suite.panel.judging.judges:
            raise UsageError("optimize needs a judge, or no edit could be told from another")
        self.target = find_target(plan, settings.target)
        split, arm = split_cases(plan.suite.cases, settings.held_out), self.target.condition.arm
        self._options = replace(settings.run, variant=[arm.variant] if arm.variant else None, no_mlflow=True)
        self._editor = Editor(plan, self.target, settings.editor_model, settings.editor_command)
        self._cases: dict[_Side, list[str]] = {"seen": split.seen, "held-out": split.held_out}
        self._file, self._iterations, self._caller = plan.suite.file, settings.iterations, caller
        limit = budget_for(self._file.config, settings.run).limit_usd
        self._budget, self._is_cost_known = Budget(_USUAL_LIMIT_USD if limit is None else limit), True
        self._folder = unused_path(self._file.runs_folder, f"optimize-{date.today()}")
        self._start = self._best = _Measured(self.target.original, {})
        self._not_kept: list[Version] = []
        self.evidence = Evidence(
            target=short_path(self.target.path),
            folder=short_path(self._folder),
            seen_cases=split.seen,
            held_out_cases=split.held_out,
        )

    def run(self) -> None:
        make_runs_folder(self._folder.parent)
        self._folder.mkdir()
        try:
            self._measure_start()
            for number in range(1, self._iterations + 1):
                self._check_room()
                attempt = self._attempt(number)
                self._save(attempts=[*self.evidence.attempts, attempt])
                self._caller.tell(f"edit {number} was {attempt.status}: {attempt.reason}")
            self._check_limits()
            raise _Stop("it reached the limit of --iterations")
        except (_Stop, UsageError) as reason:
            self._save(stopped=str(reason))
        except KeyboardInterrupt:
            self._caller.interrupt.set()
            self._save(stopped="it was interrupted")

    def apply(self) -> None:
        self.target.apply(self._best.version)
        self._save(is_applied=True)

    def _measure_start(self) -> None:
        for side in _SIDES:
            self._check_limits()
            self._start.runs[side] = results = self._measure(self._start.version, 0, side)
            if gap := gap_in(results):
                self._check_limits()
                raise _Stop(f"your own files have no score to beat: {gap}")
        self._save(is_measured=True)

    def _check_limits(self) -> None:
        if self._caller.interrupt.is_set():
            raise _Stop("it was interrupted")
        if self._budget.refusal:
            raise _Stop(f"it reached the cost limit of ${self._budget.limit_usd:g}")

    def _check_room(self) -> None:
        for side, results in self._best.runs.items():
            if mean_score(results) == 1:
                raise _Stop(f"every {side} case has the full score, so no edit could do better on them")
        self._check_limits()

    def _attempt(self, number: int) -> Attempt:
        best, folder = self._best, self._folder / f"edit-{number}"
        self._caller.tell(f"edit {number} of {self._iterations}: the editor is at work")
        tried = [patch_between(best.version, version).decode(errors="replace") for version in self._not_kept]
        told = briefing(best.runs["seen"], self._file, tried)
        edit = self._editor.edit(best.version, told, folder, self._budget.left_usd, self._caller.interrupt)
        self._spend(edit.cost_usd or 0, is_whole=edit.cost_usd is not None)
        attempt = Attempt(number=number, status="discarded", reason=edit.fault or "", editor_said=edit.said)
        if edit.fault:
            return attempt
        if edit.version == best.version or edit.version in self._not_kept:
            return attempt.changed(reason="it changed nothing" if edit.version == best.version else "it is a repeat")
        (folder / "edit.patch").write_bytes(self._patch(best.version, edit.version))
        return self._try(_Measured(edit.version, {}), attempt)

    def _try(self, candidate: _Measured, attempt: Attempt) -> Attempt:
        """The held-out cases are run only for an edit that helps on the seen ones."""
        changes: dict[str, Change] = {}
        for side in _SIDES:
            if self._caller.interrupt.is_set() or self._budget.refusal:
                return attempt.changed(status="rejected", reason=f"its {side} cases were not run", **changes)
            best = self._best.runs[side]
            candidate.runs[side] = tried = self._measure(candidate.version, attempt.number, side)
            if gap := gap_in(tried):
                return attempt.changed(status="rejected", reason=f"its {side} run is incomplete: {gap}", **changes)
            if _yardstick(tried) != _yardstick(best):
                raise _Stop("the cases, the judges or the agent's settings were changed meanwhile")
            changes[side.replace("-", "_")] = change_between(best, tried)
            if reason := setback(best, tried):
                self._not_kept.append(candidate.version)
                return attempt.changed(status="rejected", reason=f"on the {side} cases, {reason}", **changes)
        self._keep(candidate)
        return attempt.changed(status="kept", reason="better on the seen and the held-out cases", **changes)

    def _keep(self, candidate: _Measured) -> None:
        self._best, self._not_kept = candidate, []
        (self._folder / PATCH).write_bytes(self._patch(self.target.original, candidate.version))
        seen, held_out = (change_between(self._start.runs[side], candidate.runs[side]) for side in _SIDES)
        patch, root = short_path(self._folder / PATCH), short_path(self.target.patch_root)
        self._save(seen=seen, held_out=held_out, patch=patch, patch_root=root)

    def _measure(self, version: Version, number: int, side: _Side) -> Results:
        options = replace(
            self._options,
            cases=self._cases[side],
            edits=self.target.edits(version, self._folder / f"edit-{number}" / "files"),
            stored_in=self._folder,
            run_id=f"edit-{number}-{side}",
            max_cost=self._budget.left_usd,
            reuse=None if number else self._options.reuse,
        )
        results = pipeline.run(options, self._caller).results
        reading = results.metadata.reading_usage
        spent = sum(row.total_cost_usd for row in results.rows) + ((reading and reading.cost_usd) or 0)
        self._spend(spent, is_whole=results.total_cost_usd is not None)
        return results

    def _patch(self, old: Version, new: Version) -> bytes:
        return patch_between(old, new, self.target.folder.relative_to(self.target.patch_root))

    def _spend(self, cost_usd: float, *, is_whole: bool) -> None:
        self._budget.add(cost_usd)
        self._is_cost_known &= is_whole

    def _save(self, **fields: object) -> None:
        spent = round(self._budget.spent_usd, 6)
        self.evidence = self.evidence.changed(
            known_cost_usd=spent, cost_usd=spent if self._is_cost_known else None, **fields
        )
        write_atomically(str(self._folder / EVIDENCE), self.evidence.model_dump_json(indent=2))


def _yardstick(results: Results) -> object:
    """What must be the same in two runs for the edit to be their only difference."""
    manifest = results.manifest
    judges = [judge.hash for judge in manifest.judging.judges]
    return manifest.dataset_hash, manifest.config, manifest.pins, judges
