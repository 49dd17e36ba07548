"""A run with its figures and its verdict, worked out from the run directory alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_eval_core.analysis.aggregates import Aggregate, Counts, aggregate, known_sum, total_usage
from agent_eval_core.analysis.arms import Arm
from agent_eval_core.analysis.comparison import Comparison
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.analysis.gate import Check, Gate, decide, describe_control
from agent_eval_core.analysis.reward import Rewarder, TrialReward
from agent_eval_core.analysis.tally import Tally
from agent_eval_core.records import JudgeUsage, Row, Usage
from agent_eval_core.store.location import HARNESS
from agent_eval_core.store.manifest import ConditionInfo, Manifest, Metadata
from agent_eval_core.store.run_directory import RunDirectory

EXIT_CODES = {"pass": 0, "fail": 1, "incomplete": 3}


@dataclass(frozen=True, kw_only=True)
class Figures:
    manifest: Manifest
    rows: Sequence[Row]

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.rows)

    @property
    def judged_rows(self) -> Sequence[Row]:
        """Those that the judges' figures are over."""
        return self.rows

    @cached_property
    def judges(self) -> Mapping[str, Aggregate]:
        return {judge.name: aggregate(judge, self.judged_rows) for judge in self.manifest.judging.judges}

    @cached_property
    def usage(self) -> Usage:
        return total_usage(self.rows)

    @cached_property
    def pairwise(self) -> Tally | None:
        judge = self.manifest.judging.pairwise
        return Tally(judge, self.judged_rows) if judge else None


@dataclass(frozen=True, kw_only=True)
class ConditionResults(Figures):
    info: ConditionInfo
    control_rows: Sequence[Row] | None = None

    @cached_property
    def comparison(self) -> Comparison | None:
        baseline = self.manifest.judging.baseline
        return Comparison(baseline, self.manifest.judging.judges, self.rows) if baseline and baseline.trials else None

    @cached_property
    def gate(self) -> Gate:
        if self.info.is_control:
            return describe_control(self.counts, self.judges)
        judging, control = self.manifest.judging, self.control_rows
        needs_lifts = any(threshold.min_lift is not None for threshold in judging.thresholds.values())
        lifted = Comparison.of(control, judging.judges, self.rows, judging.judges) if control and needs_lifts else None
        gate = decide(
            judging,
            self.counts,
            self.judges,
            is_subset=self.manifest.is_subset,
            differences=self.comparison.differences if self.comparison else None,
            wins=self.pairwise.wins if self.pairwise else None,
            lifts=lifted.differences if lifted else None,
        )
        if self.manifest.stored_by != HARNESS:
            return gate
        reason = f"{HARNESS} does not store them, so whether they held is not known"
        return Gate.of([*gate.checks, Check(judge="thresholds", rule="has_results", status="undecided", reason=reason)])


@dataclass(frozen=True, kw_only=True)
class Results(Figures):
    path: Path
    metadata: Metadata

    @classmethod
    def of(cls, run: RunDirectory, rows: Sequence[Row] | None = None) -> "Results":
        return cls(path=run.path, manifest=run.manifest, metadata=run.metadata, rows=rows or run.rows())

    @cached_property
    def conditions(self) -> Sequence[ConditionResults]:
        rows: dict[str | None, list[Row]] = defaultdict(list)
        for row in self.rows:
            rows[row.condition].append(row)
        return [
            ConditionResults(
                manifest=self.manifest,
                rows=rows[info.name],
                info=info,
                control_rows=rows[info.control] if info.control else None,
            )
            for info in self.manifest.conditions
        ]

    @cached_property
    def judged_rows(self) -> Sequence[Row]:
        """A control is meant to do badly, and would dilute the figures."""
        controls = {info.name for info in self.manifest.conditions if info.is_control}
        return [row for row in self.rows if row.condition not in controls]

    @cached_property
    def gate(self) -> Gate:
        """The worst of the conditions. A control's checks decide nothing."""
        checks = [check.changed(condition=each.info.name) for each in self.conditions for check in each.gate.checks]
        if not self.judged_rows:
            checks.append(Check(judge="thresholds", rule="has_results", status="undecided", reason="only controls ran"))
        return Gate.of(checks)

    @cached_property
    def experiment(self) -> Experiment:
        manifest = self.manifest
        names = {info.name for info in manifest.conditions}
        arms = (
            Arm(
                name=each.info.name or manifest.run_id,
                info=each.info,
                control=each.info.control if each.info.control in names else None,
                judges=manifest.judging.judges,
                rows=each.rows,
                rewards=self.rewards,
            )
            for each in self.conditions
        )
        return Experiment(
            arms={arm.name: arm for arm in arms}, correction=manifest.correction, per_judge=manifest.per_judge
        )

    @cached_property
    def rewarder(self) -> Rewarder:
        return Rewarder(self.manifest.judging)

    @cached_property
    def rewards(self) -> Mapping[str, TrialReward]:
        """By trial."""
        return {row.case_id: self.rewarder(row) for row in self.rows}

    @cached_property
    def judge_usage(self) -> JudgeUsage | None:
        of_rows = (usage for row in self.rows for usage in (row.judge_usage, row.hook_usage))
        parts = [usage for usage in (*of_rows, self.metadata.reading_usage) if usage]
        return sum(parts, JudgeUsage()) if parts else None

    @property
    def total_cost_usd(self) -> float | None:
        """Of agents and judges together. None if a part of it is not known."""
        judges = self.judge_usage or JudgeUsage()
        if judges.unpriced_calls or any(row.cost_usd is None for row in self.rows if row.is_measured):
            return None
        total: float | None = known_sum((self.usage.cost_usd, judges.cost_usd))
        return total

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.gate.verdict]
