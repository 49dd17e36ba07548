"""Reads a run that agent-eval-harness stored, as if it were one of ours. Nothing is written to it."""

import math
from pathlib import Path
from typing import Any, get_args

from agent_eval_core.config import documents
from agent_eval_core.config.fields import one_segment
from agent_eval_core.config.judges import PAIRWISE
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.hashing import hash_value
from agent_eval_core.judges.evidence import View
from agent_eval_core.records import Outcome, PlannedTrial, Row, Usage, Verdict
from agent_eval_core.store import layout
from agent_eval_core.store.context_eval_run import ContextEvalRun
from agent_eval_core.store.location import HARNESS
from agent_eval_core.store.manifest import Baseline, ConditionInfo, JudgeInfo, JudgeType, Judging, Manifest, Metadata
from agent_eval_core.store.origin import CONTEXT_EVAL, other_tool
from agent_eval_core.store.run_directory import RunDirectory

_Data = dict[str, Any]


def open_run(path: Path) -> RunDirectory:
    """For reading only."""
    return {HARNESS: HarnessRun, CONTEXT_EVAL: ContextEvalRun, None: RunDirectory}[other_tool(path)](path)


class HarnessRun(RunDirectory):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            self._convert(*map(self._load, (layout.SUMMARY, layout.RESULT, layout.COLLECTION)))
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
            raise UsageError(Problem(f"is not a run of agent-eval or {HARNESS} ({reason})", file=path)) from None

    def rows(self) -> list[Row]:
        return list(self._rows)

    def _load(self, name: str) -> Any:
        return (documents.load(self.path / name) if (self.path / name).is_file() else None) or {}

    def _convert(self, summary: _Data, result: _Data, collection: _Data) -> None:
        entries = {str(case): verdicts or {} for case, verdicts in summary["per_case"].items()}
        # In batch mode a case that got no output is missing from everything but the order.
        ordered = [str(entry["case_id"]) for entry in self._load(layout.BATCH_FILES[1])]
        cases = sorted(map(one_segment, {*entries, *ordered, *(result.get("per_case") or ())}))
        if not cases:
            raise ValueError("it has no cases")
        kinds = {name: entry.get("judge_type") for each in entries.values() for name, entry in each.items()}
        compared = summary.get(PAIRWISE)
        winners = {str(entry["case_id"]): entry for entry in compared["per_case"]} if compared else {}
        agent = result.get("agent") or "unknown agent"
        self._rows = []
        for case in cases:
            verdicts = {name: _verdict(entries.get(case, {}).get(name)) for name in kinds}
            verdicts |= {PAIRWISE: _winner(winners.get(case))} if compared else {}
            row = Row(case_id=case, task_id=case, agent_name=agent, **self._ending(case, result, cases))
            self._rows.append(row.changed(verdicts=verdicts) if row.is_measured else row)
        paths = {path for counts in collection.values() for path in counts if path != layout.MODIFIED}
        judging = Judging(
            judges=[
                JudgeInfo(name=name, judge_type=kind if kind in get_args(JudgeType) else "code")
                for name, kind in kinds.items()
            ],
            view=View(paths=tuple(sorted(path for path in paths if ".." not in path.split("/")))),
            pairwise=JudgeInfo(name=PAIRWISE, judge_type="pairwise") if compared else None,
            baseline=Baseline(run_id=str(compared["run_b"])) if compared else None,
        )
        self.manifest = Manifest(
            run_id=self.path.name,
            eval_name=self.path.parent.name,
            stored_by=HARNESS,
            plan_hash=hash_value(result),
            execution_mode=result.get("execution_mode") or "case",
            conditions=[ConditionInfo(agent=agent, model=result.get("model"))],
            judging=judging,
            case_matrix=[PlannedTrial(case_id=case, task_id=case) for case in cases],
        )
        self.metadata = Metadata(
            run_id=self.path.name,
            created_at="",
            wall_clock_s=result.get("wall_clock_s") or result.get("duration_s") or 0,
            agent_version=result.get("agent_version") or "",
        )

    def _ending(self, case: str, result: _Data, cases: list[str]) -> _Data:
        own = (result.get("per_case") or {}).get(case) or self._load(f"{layout.CASES}/{case}/{layout.RESULT}")
        if not own and result.get("execution_mode") == "batch":
            shared = {name: result[name] / len(cases) for name in ("cost_usd", "duration_s") if result.get(name)}
            own = {"exit_code": result.get("exit_code"), "error": result.get("error"), **shared}
        if (code := own.get("exit_code")) is None:
            return {"outcome": Outcome.UNMEASURED, "error": "the run has no result for it"}
        return {
            **{name: own.get(name) for name in (*Usage.model_fields, "duration_s", "exit_code")},
            "outcome": Outcome.AGENT_FAILED if code else Outcome.COMPLETED,
            "error": str(own.get("error") or f"exit code {code}") if code else None,
        }


def _verdict(entry: _Data | None) -> Verdict:
    if entry is None:
        return Verdict.errored("the run has no verdict for it")
    value, rationale = entry.get("value"), str(entry.get("rationale") or "") or None
    if value is None:
        return Verdict.errored(str(entry["error"])) if entry.get("error") else Verdict.skipped(rationale)
    if not isinstance(value, bool | int | float | str) or (isinstance(value, float) and not math.isfinite(value)):
        return Verdict.errored(f"{value!r} is not a score")
    samples = entry.get("sample_rationales") or [{"value": v} for v in (entry.get("stability") or {}).get("values", ())]
    return Verdict.scored(value, rationale).changed(samples=list(map(_verdict, samples)) or None)


def _winner(entry: _Data | None) -> Verdict:
    if entry is None:
        return Verdict.skipped("it was not compared")
    if entry["winner"] not in ("A", "B", "tie"):
        return Verdict.errored(str(entry.get("error")))
    return Verdict.scored(entry["winner"], str(entry.get("reasoning") or "") or None)
