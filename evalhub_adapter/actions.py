"""The subcommands of `agent-eval evalhub`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli.display import PlainDisplay, display
from agent_eval_core.cli.flags import AsJson
from agent_eval_core.cli.output import print_json
from agent_eval_core.cli.run import conclude
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import UsageError
from agent_eval_core.pipeline.finish import Finished
from agent_eval_core.store.location import fetched_path, find_run, runs_base, stored_runs
from agent_eval_core.store.run_directory import RunDirectory, make_runs_folder
from agent_eval_core.text import one_line, printable
from evalhub_adapter.api import Hub, Job
from evalhub_adapter.backend import as_usage_error, server_settings
from evalhub_adapter.depot import open_depot
from evalhub_adapter.homecoming import bring_home, download
from evalhub_adapter.provider import definition
from evalhub_adapter.watch import Watch
from mlflow_plugin.tracker import settings_of

JobName = Annotated[str, Parameter(help="A job id, or the run that the job was submitted for.")]


def provider(*, local: bool = False, image: str | None = None) -> None:
    """Print the provider definition.

    Parameters
    ----------
    local
        For an EvalHub in local mode, on this machine.
    image
        The image that the pods run.
    """
    print(definition(local=local, image=image), end="")


def serve(*, port: int = 8080, mlflow_port: int = 5000) -> None:
    """Run EvalHub and MLflow on loopback, with the provider registered.

    Parameters
    ----------
    port
        EvalHub's. If it is taken, a free one is used.
    mlflow_port
        MLflow's, likewise.
    """
    from evalhub_adapter.local_platform import local_platform

    make_runs_folder(folder := runs_base() / ".evalhub")
    with local_platform(folder, port, mlflow_port) as (hub, mlflow):
        print(f"export EVALHUB_URL={hub.url} MLFLOW_TRACKING_URI={mlflow.url}", flush=True)
        print("# With those set, add --runner evalhub to a run. Press Ctrl-C to stop.", flush=True)
        hub.wait()


def status(job: JobName, /, *, json: AsJson = False) -> None:
    with _hub() as hub:
        found = hub.job(_job_id(job))
    verdict = found.outcome.get("additional_info", {}).get("verdict")
    if json:
        print_json({"job_id": found.id, "state": found.state, "verdict": verdict, "job": found.model_dump()})
        return
    print(one_line(f"{found.name}: {found.state}" + (f", verdict {verdict}" if verdict else "")))
    for shard in range(len(found.benchmarks)):
        stands = found.shard_status(shard)
        detail = (stands.get("error_message") or {}).get("message") or stands.get("phase")
        parts = dict.fromkeys(filter(None, (stands.get("status", "pending"), detail)))
        print(f"  shard {shard}: {one_line(', '.join(parts), 1000)}")


def logs(job: JobName, /, *, lines: Annotated[int, Parameter(help="How many of each pod.")] = 1000) -> None:
    with _hub() as hub:
        print(printable(hub.logs(_job_id(job), lines)))


def cancel(job: JobName, /) -> None:
    with _hub() as hub:
        print("Cancelled." if hub.cancel(_job_id(job)) else "It had ended already.")


def fetch(job: JobName, /, *, json: AsJson = False) -> int:
    with _hub() as hub, display() as shown:
        finished = _fetch(hub, hub.job(_job_id(job)), shown)
    run_id = finished.results.manifest.run_id
    return conclude(finished, shown, f"agent-eval run --runner evalhub --resume --run-id {run_id}", as_json=json)


def _fetch(hub: Hub, job: Job, shown: PlainDisplay) -> Finished:
    run = next((run for run in map(RunDirectory, stored_runs()) if _job_of(run) == job.id), None)
    if run and run.metadata.finished_at:
        return Finished(Results.of(run))
    settings = server_settings(settings_of(Results.of(run)) if run else Mlflow())
    with open_depot(settings.tracking_uri or "") as depot:
        watch = Watch(hub, depot, job, shown)
        watch.until_the_end()
        if watch.job.state == "cancelled":
            watch.wait_for_last_words()
        if not run:
            return Finished(Results.of(_restore(watch, settings)))
        with run.locked():
            return bring_home(run, watch, depot, settings, shown)


def _restore(watch: Watch, settings: Mlflow) -> RunDirectory:
    """For a job that was submitted elsewhere."""
    if not (tracked_id := watch.job.outcome.get("mlflow_run_id")):
        raise UsageError(f"the job left no whole run: {'; '.join(dict.fromkeys(watch.faults().values()))}")
    make_runs_folder(runs_base())
    with tempfile.TemporaryDirectory(prefix=".new-", dir=runs_base()) as folder:
        download(tracked_id, Path(folder, "run"), settings)
        manifest = RunDirectory(Path(folder, "run")).manifest
        path = fetched_path(manifest.eval_name, manifest.run_id)
        path.parent.mkdir(exist_ok=True)
        os.rename(f"{folder}/run", path)
    return RunDirectory(path)


def _job_of(run: RunDirectory) -> str | None:
    with suppress(UsageError):
        return run.metadata.job_id
    return None


def _job_id(name: str) -> str:
    with suppress(UsageError):
        return _job_of(RunDirectory(find_run(name))) or name
    return name


@contextmanager
def _hub() -> Iterator[Hub]:
    with as_usage_error():
        yield Hub.from_environment()
