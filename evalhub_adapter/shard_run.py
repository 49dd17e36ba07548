"""One pod's work: get the suite, run its share, and merge the run if it is the last to finish."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from agent_eval_core.analysis.results import Results
from agent_eval_core.baseline.find import locate_baseline
from agent_eval_core.cli.display import PlainDisplay
from agent_eval_core.config.dataset import case_ids, find_dataset
from agent_eval_core.config.load import load_config
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import NoSuchRun, Problems, UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.run import Session, open_session
from agent_eval_core.records import Row
from agent_eval_core.shipping.bundle import BASELINE, REPOSITORY, REUSED, RUNS
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.workspaces.source import PATH_VARIABLE
from evalhub_adapter import shards
from evalhub_adapter.api import Json, message
from evalhub_adapter.depot import Depot, open_depot
from evalhub_adapter.events import Events
from evalhub_adapter.model_access import model_variables
from evalhub_adapter.provider import GATE_METRIC
from evalhub_adapter.spec import JobSpec
from mlflow_plugin import figures, location
from mlflow_plugin.connection import connect
from mlflow_plugin.tracker import settings_of

JOB_TAG = "agent_eval.job_id"
BEAT_SECONDS = 2
_TEST_DATA = "/test_data"


class Stopped(Exception):
    pass


class ShardRun:
    def __init__(self, spec: JobSpec, events: Events, caller: PlainDisplay, folder: Path) -> None:
        self._spec, self._events, self._caller, self._folder = spec, events, caller, folder
        self._given = spec.checked_parameters()
        self._tracking_uri = os.environ.get("MLFLOW_TRACKING_URI", "")

    def run(self) -> Json:
        """The fields of the `completed` event."""
        given = self._given
        os.environ["AGENT_EVAL_RUNS_DIR"] = str(self._folder / RUNS)
        os.environ.update(model_variables(self._spec, uses_model_url=given.uses_model_url))
        with ExitStack() as stack:
            depot = stack.enter_context(self._depot()) if given.bundle or given.shards > 1 else None
            record = depot.open_shard(self._spec.id, given.shard) if depot else ""
            if depot:
                stack.enter_context(_every(BEAT_SECONDS, lambda: depot.beat(record, self._caller.done)))
            self._events.phase("loading_data")
            session = stack.enter_context(open_session(self._options(depot), self._caller))
            self._events.phase("running_evaluation")
            rows = self._run_share(session, depot, record)
            if rows is None:
                return {
                    "metrics": {GATE_METRIC: 1},
                    "additional_info": {"verdict": "given by the last shard to finish"},
                }
            self._events.phase("post_processing")
            results = session.finish(rows, tracked=False).results
            self._events.phase("persisting_artifacts")
            return _outcome(results) | self._track(results)

    @contextmanager
    def _depot(self) -> Iterator[Depot]:
        if not self._tracking_uri:
            raise UsageError(
                "bundles and shards travel through MLflow, but EvalHub was started without MLFLOW_TRACKING_URI"
            )
        with open_depot(self._tracking_uri) as depot:
            yield depot

    def _options(self, depot: Depot | None) -> RunOptions:
        given = self._given
        shared = given.model_dump(include={"parallelism", "stop_early"})
        config = Path(given.config) if given.config else None
        if given.bundle and depot:
            depot.receive(given.bundle, self._folder)
            os.chdir(self._folder / (given.project or "project"))
            path = self._folder / RUNS / (given.run or "")
            depot.receive(given.seed or "", path)
            self._seed = seed = RunDirectory(path).manifest
            baseline = f"{BASELINE}/{seed.judging.baseline.run_id}" if seed.judging.baseline else None
            reused = self._folder / RUNS / REUSED
            if seed.pins:
                os.environ[PATH_VARIABLE] = str(self._folder / REPOSITORY)
            return RunOptions(
                reuse=str(reused) if reused.exists() else None,
                config=config,
                resume=True,
                run_id=str(path),
                baseline=baseline,
                max_cost=given.max_cost,
                **shared,
            )
        project = given.project or (_TEST_DATA if os.path.isdir(_TEST_DATA) else None)
        if not project or not os.path.isdir(project):
            raise UsageError(
                f"there is no suite in {project or _TEST_DATA}: give the job test_data_ref, or parameters.project"
            )
        os.chdir(project)
        cases = given.cases
        if self._spec.num_examples is not None:
            if self._spec.num_examples < 1:
                raise UsageError("num_examples must be at least 1")
            cases = (cases or case_ids(find_dataset(load_config(config, Problems()))))[: self._spec.num_examples]
        chosen = given.model_dump(include={"trials", "effort", "samples", "no_llm_judges", "max_cost"})
        return RunOptions(
            config=config,
            model=None if self._spec.model.name in ("", "none") else self._spec.model.name,
            baseline=self._baseline(config),
            cases=cases,
            run_id=f"job-{self._spec.id[:8]}",
            **chosen,
            **shared,
        )

    def _baseline(self, config: Path | None) -> str | None:
        name = self._given.baseline
        try:
            if name and self._given.baseline_may_be_missing:
                locate_baseline(name, load_config(config, Problems()))
        except NoSuchRun:
            self._caller.tell(f"there is no baseline {name} yet, so nothing is compared")
            return None
        return name

    def _run_share(self, session: Session, depot: Depot | None, record: str) -> list[Row] | None:
        """The rows of the whole run, unless another shard is to merge it."""
        given, run = self._given, session.directory
        run.save_metadata(run.metadata.changed(job_id=self._spec.id))
        share = shards.share_of(session.open(), given.shard, given.shards)
        self._restore_names(run)
        rows = session.execute(share)
        is_stopped = self._caller.interrupt.is_set()
        if depot and (given.shards > 1 or is_stopped):
            depot.hand_in(record, shards.parcel_of(run, rows, share))
        if is_stopped:
            raise Stopped(
                f"the pod was told to stop; {'what had finished is saved' if depot else 'it had not finished'}"
            )
        if not depot or given.shards == 1:
            return rows
        states = {shard: state for shard, state in depot.shards(self._spec.id).items() if state.parcel}
        if len(states) < given.shards or not depot.claim_merge(states[0], given.shard):
            return None
        return shards.merge(run, rows, depot, (state for shard, state in states.items() if shard != given.shard))

    def _restore_names(self, run: RunDirectory) -> None:
        """The run goes home, where the baseline and the limits are what the user called them."""
        if self._given.bundle:
            judging, kept = run.manifest.judging, self._seed.judging.baseline
            baseline = judging.baseline and kept and judging.baseline.changed(name=kept.name)
            run.save_manifest(
                run.manifest.changed(options=self._seed.options, judging=judging.changed(baseline=baseline))
            )

    def _track(self, results: Results) -> Json:
        if not self._tracking_uri:
            return {"warning_message": message("EvalHub has no MLflow, so only these metrics are kept", "not_tracked")}
        from mlflow_plugin.sync import RunSync
        from mlflow_plugin.traces import AsArtifacts, InBulk

        own = settings_of(results)
        tags = {
            **own.tags,
            **self._given.tags,
            **{tag["key"]: tag["value"] for tag in self._spec.tags or ()},
            JOB_TAG: self._spec.id,
        }
        settings = Mlflow(
            tracking_uri=self._tracking_uri, experiment=self._spec.experiment_name or own.experiment, tags=tags
        )
        # The sidecar would send bulk spans to the model's endpoint.
        route = InBulk() if os.environ.get("EVALHUB_MODE") == "local" else AsArtifacts()
        with connect(settings) as connection:
            run_id, _ = RunSync(
                connection, replace(results, manifest=results.manifest.changed(mlflow=settings)), route
            ).send()
        page = location.run_page(connection.experiment_id, run_id)
        address = os.environ.get("AGENT_EVAL_MLFLOW_URL") or (self._tracking_uri if isinstance(route, InBulk) else None)
        return {
            "mlflow_run_id": run_id,
            "artifacts": {"mlflow": location.link(address, page) if address else f"/#/{page}"},
        }


def _outcome(results: Results) -> Json:
    gate = results.gate
    return {
        "metrics": figures.metrics(results, results, gate),
        "additional_info": {"verdict": gate.verdict, "reasons": gate.reasons},
    }


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            with suppress(Exception):  # a missed beat is mended by the next
                action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
