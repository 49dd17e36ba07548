"""A run with its figures and its verdict, worked out from the run directory alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_eval_core.analysis.aggregates import Aggregate, Counts, aggregate, total_usage
from agent_eval_core.analysis.gate import Gate, decide
from agent_eval_core.records import Row, Usage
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

    @cached_property
    def judges(self) -> Mapping[str, Aggregate]:
        return {judge.name: aggregate(judge, self.rows) for judge in self.manifest.judging.judges}

    @cached_property
    def usage(self) -> Usage:
        return total_usage(self.rows)


@dataclass(frozen=True, kw_only=True)
class ConditionResults(Figures):
    info: ConditionInfo

    @cached_property
    def gate(self) -> Gate:
        return decide(self.manifest.judging, self.counts, self.judges, is_subset=self.manifest.is_subset)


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
            rows[row.variant].append(row)
        infos = self.manifest.conditions
        return [ConditionResults(manifest=self.manifest, rows=rows[info.name], info=info) for info in infos]

    @cached_property
    def gate(self) -> Gate:
        """The worst of the conditions."""
        return Gate.of(
            check.changed(condition=condition.info.name)
            for condition in self.conditions
            for check in condition.gate.checks
        )

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.gate.verdict]
