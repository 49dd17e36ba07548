"""`run_manifest.json`, which says what a run is to do, and `run_metadata.json`, which says how that went."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from agent_eval_core.config.judges import Reward, Threshold
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.judges.evidence import View
from agent_eval_core.records import JudgeUsage, PlannedTrial, Record
from agent_eval_core.store.scored_trial import ScoredTrial

FORMAT_VERSION = 1

JudgeType = Literal["builtin", "check", "code", "llm", "agent", "pairwise"]
Correction = Literal["holm", "bh", "none"]


class JudgeInfo(Record):
    name: str
    judge_type: JudgeType
    description: str = ""
    score_range: tuple[float, float] | None = None
    """The bounds that are enforced on its numbers."""
    needs_model: bool = False
    step: str | None = None
    builtin: str | None = None
    """As `category/name`."""
    hash: str = ""


class Baseline(Record):
    """As much of an earlier run as it takes to compare with it once it is gone."""

    run_id: str
    eval_name: str = ""
    created_at: str = ""
    name: str = ""
    """As it was given to `--baseline`."""
    identity: str = ""
    """Tells it from another run that has the same id."""
    judges: list[JudgeInfo] = []
    trials: list[ScoredTrial] = []
    why_no_pairwise: str | None = None
    found_at: Path | None = Field(default=None, exclude=True)
    """Where this process read it. It is not stored, because runs move."""

    def cases_for(self, condition: str | None) -> dict[str, list[ScoredTrial]]:
        """Conditions are paired by name. A run's only condition needs no name in common with an unnamed one."""
        by_name = self._by_condition
        if len(by_name) == 1 and None in (condition, *by_name):
            return next(iter(by_name.values()))
        return by_name.get(condition, {})

    @cached_property
    def _by_condition(self) -> dict[str | None, dict[str, list[ScoredTrial]]]:
        grouped: dict[str | None, dict[str, list[ScoredTrial]]] = {}
        for trial in self.trials:
            grouped.setdefault(trial.condition, {}).setdefault(trial.task_id, []).append(trial)
        return grouped


class Judging(Record):
    """All that `score` may replace."""

    judges: list[JudgeInfo] = []
    dropped: list[str] = []
    """The judges that `--no-llm-judges` left out."""
    thresholds: dict[str, Threshold] = {}
    view: View = View()
    pairwise: JudgeInfo | None = None
    """Its verdicts stand in the rows beside the others, with the winner as their value."""
    baseline: Baseline | None = None
    reward: Reward | None = None

    @property
    def everyone(self) -> list[JudgeInfo]:
        return [*self.judges, self.pairwise] if self.pairwise else self.judges


class ConditionInfo(Record):
    name: str | None = None
    levels: dict[str, str] = {}
    """By factor: those of the `matrix`, and `variant`, `agent` or `skill` where the run has them."""
    is_control: bool = False
    """It is there to be compared with, so no threshold applies to it."""
    control: str | None = None
    """The condition that differs from this one only by lacking the skill."""
    description: str = ""
    variant_hash: str = ""
    overlay_hash: str = ""
    network: str | None = None
    """As an agent profile declares it. It is not enforced."""
    agent: str
    skill: str | None = None
    arguments: str = ""
    model: str | None = None
    subagent_model: str | None = None
    effort: str | None = None
    timeout_s: float | None = None
    max_budget_usd: float | None = None


class Pins(Record):
    commits: dict[str, str]
    """By the ref that the config or a case names."""
    hidden: list[str] = []
    """The eval's own files in those commits, which no workspace gets."""


class Manifest(Record):
    model_config = ConfigDict(extra="allow")
    """The further keys repeat some of these under the names that context-eval gives them."""

    format_version: int = FORMAT_VERSION
    run_id: str
    eval_name: str
    stored_by: str | None = None
    """The tool, if it is another."""
    title: str = ""
    description: str = ""
    plan_hash: str = ""
    config_hash: str = ""
    dataset_hash: str = ""
    config_chain: list[str] = []
    """Relative to the project root, the base first."""
    config: dict[str, Any] = {}
    """As written, so that `score` works where the file is not."""
    options: dict[str, Any] = {}
    execution_mode: str = "case"
    trials: int = 1
    is_subset: bool = False
    """`--cases` left some out."""
    conditions: list[ConditionInfo]
    correction: Correction = "holm"
    """For making many comparisons at once."""
    per_judge: bool = False
    """Whether factor effects are worked out for each judge as well as for the score."""
    judging: Judging
    mlflow: Mlflow | None = None
    pins: Pins | None = None
    case_matrix: list[PlannedTrial]


class Reading(Record):
    """What a model made of the results, or why it made nothing."""

    model: str
    summary: str = ""
    findings: list[str] = []
    next_steps: list[str] = []
    error: str | None = None


class Metadata(Record):
    model_config = ConfigDict(extra="allow")

    run_id: str
    created_at: str
    finished_at: str | None = None
    """Unset while the run is going, and after an interrupt."""
    wall_clock_s: float = 0.0
    agent_eval_version: str = ""
    agent_version: str = ""
    git_commit: str | None = None
    job_id: str | None = None
    """Of the latest job, if a remote backend ran it."""
    reading: Reading | None = None
    reading_usage: JudgeUsage | None = None
    """Summed over every reading that was asked for."""
    discarded_cost_usd: float = 0.0
    """What the unmeasured trials had spent before `--resume` ran them again. It counts towards the cost limit."""
