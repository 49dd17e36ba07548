"""The choices that a caller can make for one run. The command line's flags and help come from here."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from cyclopts import Parameter

_SHAPE_RESULTS = (
    *("model", "subagent_model", "skill", "effort", "cases", "trials", "timeout", "max_budget"),
    *("no_llm_judges", "samples", "baseline", "max_cost"),
    *("tasks", "variant", "agent", "category", "difficulty", "max_tasks", "ablate", "env", "image"),
)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    config: Annotated[Path | None, Parameter(parse=False)] = None
    """An eval.yaml, context-eval.yaml, evals.json or trigger set. By default, the one that the project has."""
    model: str | None = None
    """The model under test, in place of models.skill."""
    subagent_model: str | None = None
    """The subagents' model, in place of models.subagent."""
    skill: str | None = None
    """The skill to call, in place of the config's."""
    effort: str | None = None
    """The reasoning effort, in place of runner.effort."""
    tasks: str | None = None
    """A dataset, in place of the config's."""
    cases: Annotated[list[str] | None, Parameter(alias="--task-id")] = None
    """Run only these cases."""
    category: list[str] | None = None
    """Run only the cases of these categories."""
    difficulty: list[str] | None = None
    """Run only the cases of these difficulties."""
    max_tasks: int | None = None
    """Run only the first so many cases."""
    variant: list[str] | None = None
    """Run only these variants."""
    agent: list[str] | None = None
    """Run only these agent profiles."""
    ablate: bool = False
    """Run each condition without its skill too, as a control."""
    trials: int | None = None
    """How many times to run each case."""
    parallelism: Annotated[int | None, Parameter(alias="--jobs")] = None
    """How many agents run at once."""
    timeout: float | None = None
    """Seconds for each call of the agent."""
    max_budget: float | None = None
    """US dollars for each call of the agent."""
    no_llm_judges: bool = False
    """Leave out the judges that need a model."""
    samples: int | None = None
    """How many times to ask each model judge."""
    baseline: str | None = None
    """An earlier run, by id or directory, to compare with."""
    reuse: str | None = None
    """An earlier run whose unchanged trials are taken over."""
    max_cost: float | None = None
    """US dollars for the whole run, agents and judges together."""
    stop_early: bool = False
    """Start no more trials once a threshold is certain to be breached."""
    no_cache: bool = False
    """Ask the model judges again, even about evidence that they have seen."""
    gold: bool = False
    """Save the outputs of completed trials as their cases' references."""
    run_id: str | None = None
    """The run's name. By default, the date and the model."""
    resume: bool = False
    """Finish --run-id, or else the newest unfinished run."""
    dry_run: bool = False
    """Check everything and print the plan, but run and write nothing."""
    clean: bool = False
    """Delete what stands in the run's way, after listing it and asking."""
    force: bool = False
    """With --clean, do not ask."""
    cleanup_policy: Literal["successful", "always", "never", "failed"] = "successful"
    """Which trials' workspaces are removed."""
    runner: str = "local"
    """Where the trials run: local, evalhub or harbor."""
    env: Literal["kubernetes", "podman", "openshift"] | None = None
    """With --runner harbor, what runs the containers. By default, kubernetes."""
    image: str | None = None
    """With --runner harbor, the containers' image, in place of harbor.image."""
    shards: int = 1
    """With --runner evalhub, how many pods share the trials."""
    detach: bool = False
    """With --runner evalhub, submit the job and do not wait."""
    no_mlflow: bool = False
    """Do not track this run."""
    edits: Annotated[dict[Path, Path | None] | None, Parameter(parse=False)] = None
    """For each of these paths of the project, the file that workspaces get instead, or None for no file."""
    stored_in: Annotated[Path | None, Parameter(parse=False)] = None
    """A folder for the run, apart from the eval's others."""

    def remembered(self) -> dict[str, Any]:
        """The given options that decide the results, which `--resume` therefore does not need again."""
        defaults = {field.name: field.default for field in fields(self)}
        # An agent that was not trusted outside a container must not be resumed outside one.
        names = (*_SHAPE_RESULTS, "runner") if self.runner == "harbor" else _SHAPE_RESULTS
        return {name: getattr(self, name) for name in names if getattr(self, name) is not defaults[name]}

    def continuing(self, remembered: dict[str, Any]) -> Self:
        return replace(self, **{**remembered, **self.remembered()})
