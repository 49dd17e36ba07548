"""`--runner evalhub`."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_eval_core.agents.base import NO_MODEL_NAMED
from agent_eval_core.backends.base import Detached, RemoteBackend
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.pipeline.finish import Finished
from agent_eval_core.pipeline.run import Session
from agent_eval_core.plan import Plan
from agent_eval_core.records import Row
from agent_eval_core.redaction import Redactor
from agent_eval_core.shipping.bundle import Bundle
from agent_eval_core.shipping.parcel import Parcel
from agent_eval_core.store import layout
from evalhub_adapter.api import Hub, HubError, Job
from evalhub_adapter.depot import Depot, open_depot
from evalhub_adapter.homecoming import bring_home
from evalhub_adapter.request import Placement, job_request
from evalhub_adapter.spec import Parameters
from evalhub_adapter.watch import Watch
from mlflow_plugin import location
from mlflow_plugin.connection import TrackingError
from mlflow_plugin.tracker import settings_of

MAX_SHARDS = 100
_QUEUE_SECONDS = 3600


def server_settings(settings: Mlflow) -> Mlflow:
    if not location.is_server(uri := location.tracking_uri(settings)):
        raise UsageError("jobs travel through MLflow: set MLFLOW_TRACKING_URI to the server that EvalHub uses")
    return settings.model_copy(update={"tracking_uri": uri})


class EvalHubBackend(RemoteBackend):
    def check(self, plan: Plan, redactor: Redactor, problems: Problems) -> list[str]:
        options, config = plan.options, plan.suite.config
        if plan.in_repository:
            problems.error("runner.workspace_mode", "repo needs the checkout itself, which a bundle does not hold")
        if not 1 <= options.shards <= MAX_SHARDS:
            problems.error(None, f"--shards must be from 1 to {MAX_SHARDS}")
        elif options.shards > 1 and config.execution.mode == "batch":
            problems.error(None, "--shards cannot split a batch")
        if options.no_mlflow or (options.detach and options.gold):
            problems.error(
                None,
                "--no-mlflow cannot go with a job, which travels through MLflow"
                if options.no_mlflow
                else "--gold cannot go with --detach",
            )
        for step in plan.steps:
            if step.agent.needs_model and not step.agent.setup.model:
                problems.error("models.skill", NO_MODEL_NAMED)
        problems.raise_errors()
        with tempfile.TemporaryDirectory() as scratch:
            self._bundle = Bundle.of(plan, redactor, problems, Path(scratch))
            if not options.dry_run:
                self._connect(plan, problems)
            return self._bundle.listing()

    def _connect(self, plan: Plan, problems: Problems) -> None:
        with problems.collect(), as_usage_error():
            self._hub = Hub.from_environment()
            self._hub.check()
        with problems.collect(), as_usage_error():
            self._settings = server_settings(settings_of(plan.suite.file))
            problems.raise_errors()
            with open_depot(self._settings.tracking_uri or "") as depot:
                self._digest = depot.send(self._bundle.parcel, f"{plan.suite.file.eval_name} bundle")

    def carry_out(self, session: Session) -> Finished:
        run, caller, plan = session.directory, session.caller, session.prepared.plan
        with _as_lost_contact(run.metadata.run_id), open_depot(self._settings.tracking_uri or "") as depot:
            if run.metadata.job_id and not run.metadata.finished_at:  # it was detached, or the client was killed
                job = self._hub.job(run.metadata.job_id)
                finished = self._follow(session, depot, job)
                if caller.interrupt.is_set() or (not job.has_ended and finished.results.metadata.finished_at):
                    return finished
            rows = session.open()
            if all(row.is_settled for row in rows):
                return session.finish(rows, tracked=True)
            job = self._submit(session, depot, rows)
            if plan.options.detach:
                raise Detached(job.id, f"agent-eval evalhub fetch {job.id}")
            return self._follow(session, depot, job)

    def _submit(self, session: Session, depot: Depot, rows: list[Row]) -> Job:
        run, options, manifest = session.directory, session.prepared.plan.options, session.directory.manifest
        seed = Parcel()
        seed.add_tree("", run.path, left_out=(layout.LOCK,))
        count = min(options.shards, sum(not row.is_settled for row in rows))
        parameters = Parameters(
            bundle=self._digest,
            seed=depot.send(seed, f"{manifest.eval_name} {manifest.run_id}"),
            project=self._bundle.project,
            config=self._bundle.config,
            run=f"{manifest.eval_name}/{manifest.run_id}",
            shards=count,
            parallelism=options.parallelism,
            stop_early=options.stop_early,
            max_cost=_share_of_budget(session, rows, count),
        )
        name, model = f"{manifest.eval_name} {manifest.run_id}", manifest.conditions[0].model
        placement = Placement.of(session.prepared.plan.suite.config.evalhub)
        job = self._hub.submit(job_request(name, model, placement, parameters, self._settings.experiment))
        run.save_metadata(run.metadata.changed(job_id=job.id))
        return job

    def _follow(self, session: Session, depot: Depot, job: Job) -> Finished:
        run, caller = session.directory, session.caller
        caller.run_started(run.path, sum(not row.is_settled for row in run.rows()), 0)
        caller.tell(f"EvalHub job {job.id}")
        watch = Watch(self._hub, depot, job, caller)
        watch.until_the_end(_deadline(session.prepared.plan))
        return bring_home(run, watch, depot, self._settings, caller)


def _share_of_budget(session: Session, rows: list[Row], shards: int) -> float | None:
    """Each pod counts what was spent before it, and may add an even part of what is left."""
    if (limit := session.prepared.models.budget.limit_usd) is None:
        return None
    spent = sum(row.total_cost_usd for row in rows)
    return min(limit, spent + (limit - spent) / shards)


def _deadline(plan: Plan) -> float:
    """By default, time for every trial to run into its timeouts, and an hour in a queue."""
    if seconds := plan.suite.config.evalhub.deadline:
        return seconds
    return _QUEUE_SECONDS + plan.longest_trial_seconds * math.ceil(
        len(plan.trials) / plan.options.shards / plan.parallelism
    )


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except (HubError, TrackingError) as error:
        raise UsageError(str(error)) from None


@contextmanager
def _as_lost_contact(run_id: str) -> Iterator[None]:
    try:
        yield
    except (HubError, TrackingError) as error:
        raise ConnectionError(f"{error}; {run_id} is not finished") from None
