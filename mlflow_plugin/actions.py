"""The subcommands of `agent-eval mlflow`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter

from agent_eval_core.analysis.results import Results
from agent_eval_core.cli.flags import AsJson, Config, Run
from agent_eval_core.cli.output import print_json, print_problems
from agent_eval_core.config.dataset import find_dataset, load_cases
from agent_eval_core.config.environment import redactor_for
from agent_eval_core.config.load import load_config
from agent_eval_core.config.schema import Mlflow
from agent_eval_core.errors import Problem, Problems, UsageError, short_path
from agent_eval_core.pipeline.finish import EXIT_NOT_TRACKED
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.location import fetched_path, find_run
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.text import plural
from mlflow_plugin.connection import Connection, TrackingError, connect
from mlflow_plugin.tracker import settings_of


def sync(run: Run, /, *, json: AsJson = False) -> None:
    with _stored(run) as results, _connected(settings_of(results)) as connection:
        from mlflow_plugin.sync import RunSync, links

        top, leaves = RunSync(connection, results).send()
        found = links(connection, results, top, leaves)
    lines = "\n".join(f"{label:<8}{target}" for label, target in found.items())
    _print(lines, {"mlflow_run_id": top, "links": found} if json else None)


def sync_dataset(*, config: Config = None, json: AsJson = False) -> None:
    from mlflow_plugin.datasets import mirror, open_dataset

    problems = Problems()
    file = load_config(config, problems)
    with problems.collect("dataset.path"):
        cases = load_cases(file, find_dataset(file), [], problems)
    problems.raise_errors()
    with _connected(settings_of(file)) as connection:
        dataset_id = open_dataset(connection, file.eval_name)
        done = mirror(connection, dataset_id, cases, redactor_for(file), is_whole=True)._asdict()
    changes = ", ".join(f"{count} {kind}" for kind, count in done.items())
    data = {"dataset_id": dataset_id, "cases": len(cases), **done}
    _print(f"The dataset {file.eval_name} has {plural(len(cases), 'case')}: {changes}", data if json else None)


def push_feedback(run: Run, /, *, json: AsJson = False) -> None:
    with _stored(run) as results, _connected(settings_of(results), creates=False) as connection:
        from mlflow_plugin.feedback import push

        sent = push(connection, results, Redactor.for_environment(os.environ))
    _print(f"Sent {plural(sent, 'new or changed review')}", {"sent": sent} if json else None)


def pull_feedback(run: Run, /, *, json: AsJson = False) -> None:
    with _stored(run) as results, _connected(settings_of(results), creates=False) as connection:
        from mlflow_plugin.feedback import pull

        count = pull(connection, results)
    _print(
        f"{short_path(results.path)} has {plural(count, 'annotation')} from MLflow",
        {"annotations": count} if json else None,
    )


def fetch(
    run: Annotated[str, Parameter(help="An MLflow run id, a run name, or tag=value.")],
    /,
    *,
    config: Config = None,
    json: AsJson = False,
) -> None:
    try:
        file = load_config(config, Problems())
    except UsageError:
        if config:
            raise
        file = None  # away from the project, every experiment is searched
    with _connected(settings_of(file) if file else Mlflow(), creates=False) as connection:
        from mlflow_plugin import archive
        from mlflow_plugin.runs import EVAL_TAG

        found = archive.resolve(connection, run.removeprefix("mlflow:"), file.eval_name if file else None)
        eval_name, run_id = found.data.tags.get(EVAL_TAG, ""), found.data.params.get("run_id", "")
        state = found.data.tags[archive.ARCHIVE_TAG]
        path = fetched_path(eval_name, run_id, unless=lambda path: archive.state(path) == state)
        if not path.exists():
            archive.download(connection, found, path)
    _print(short_path(path), {"run_dir": short_path(path)} if json else None)


@contextmanager
def _stored(run: str) -> Iterator[Results]:
    directory = RunDirectory(find_run(run))
    directory.manifest  # noqa: B018  # another tool's run is refused before a lock file is put into it
    with directory.locked():
        yield Results.of(directory)


@contextmanager
def _connected(settings: Mlflow, *, creates: bool = True) -> Iterator[Connection]:
    try:
        with connect(settings, creates=creates) as connection:
            yield connection
    except TrackingError as error:
        print_problems([Problem(str(error))])
        raise SystemExit(EXIT_NOT_TRACKED) from None


def _print(line: str, data: object) -> None:
    if data is None:
        print(line)
    else:
        print_json(data)
