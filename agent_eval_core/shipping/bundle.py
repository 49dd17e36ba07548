"""A suite, packed for a pod. The same content always gives the same bytes."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from agent_eval_core.baseline.find import locate_baseline
from agent_eval_core.config.dataset import case_ids
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problem, Problems, UsageError, reading_files
from agent_eval_core.plan import Plan
from agent_eval_core.redaction import Redactor
from agent_eval_core.shipping.contents import needed_files
from agent_eval_core.shipping.parcel import MAX_BYTES, MAX_FILES, Parcel
from agent_eval_core.store import layout
from agent_eval_core.store.location import stored_runs
from agent_eval_core.store.review import REVIEW
from agent_eval_core.workspaces.git import make_git_dir
from agent_eval_core.workspaces.history import copy_history, pack_files
from agent_eval_core.workspaces.source import Source

RUNS = "runs"
BASELINE = ".baseline"
REUSED = ".reused"
"""Both are inside the bundle's runs folder."""
REPOSITORY = "repository.git"


@dataclass(frozen=True, kw_only=True)
class Bundle:
    parcel: Parcel
    project: str
    """The project root's place in the parcel. What the config reaches with `..` lies beside it."""
    config: str

    @classmethod
    def of(
        cls, plan: Plan, redactor: Redactor, problems: Problems, scratch: Path, *, marks_other_cases: bool = True
    ) -> "Bundle":
        """Some of its files are made in `scratch`. An empty folder marks a case that `--cases` left out."""
        suite, root = plan.suite, plan.suite.file.project_root
        with reading_files():
            needed = needed_files(plan, problems)
        folders = _case_folders(suite, marks_other_cases)
        depth = max(place.split("/").count("..") for place in (*needed.files, *folders))
        project = "/".join(["project", *root.parts[len(root.parts) - depth :]])

        def inside(place: str) -> str:
            return os.path.normpath(f"{project}/{place}")

        parcel = Parcel(
            files={inside(place): str(source) for place, source in needed.files.items()},
            links={inside(place): target for place, target in needed.links.items()},
            folders=[project, *map(inside, folders)],
        )
        for place, run in _earlier_runs(plan).items():
            parcel.add_tree(f"{RUNS}/{place}", run, left_out=(layout.LOCK,))
        with problems.collect(), reading_files():
            if suite.source:
                _add_repository(parcel, suite.source, scratch)
            _check(parcel, redactor)
        return cls(parcel=parcel, project=project, config=os.path.relpath(suite.file.path, root))

    def listing(self) -> list[str]:
        sizes = self.parcel.sizes()
        lines = [f"{size:>10,}  {place.removeprefix('project/')}" for place, size in sizes.items()]
        return [f"The bundle has {len(sizes):,} files, {sum(sizes.values()):,} bytes:", *lines]


def _case_folders(suite: Suite, with_others: bool) -> list[str]:
    if not suite.dataset.is_dir():
        return []
    names = case_ids(suite.dataset) if with_others else [case.id for case in suite.cases]
    return [os.path.relpath(suite.dataset / name, suite.file.project_root) for name in names]


def _earlier_runs(plan: Plan) -> dict[str, Path]:
    """The baseline, and the reviewed runs that judges take their examples from."""
    file, runs = plan.suite.file, {}
    if any(judge.examples for judge in file.config.judges) and not plan.options.no_llm_judges:
        runs = {f"{file.eval_name}/{run.name}": run for run in stored_runs(file.runs_folder) if (run / REVIEW).exists()}
        runs.pop(f"{file.eval_name}/{plan.options.run_id}", None)
    if plan.options.baseline and (baseline := plan.suite.panel.judging.baseline):
        runs[f"{BASELINE}/{baseline.run_id}"] = locate_baseline(plan.options.baseline, file)
    if plan.options.reuse:
        runs[REUSED] = locate_baseline(plan.options.reuse, file)
    return runs


def _add_repository(parcel: Parcel, source: Source, scratch: Path) -> None:
    """Only the pinned commits and their ancestors. The run's manifest says which commit each ref stands for."""
    starts = copy_history(replace(source, pins=source.pins.changed(hidden=[])), scratch / "history").values()
    shallow = "".join(dict.fromkeys(start.shallow for start in starts))
    make_git_dir(scratch / REPOSITORY, "ref: refs/heads/main", borrows_from=[], shallow=shallow)
    parcel.add_tree(REPOSITORY, scratch / REPOSITORY)
    parcel.folders.append(f"{REPOSITORY}/refs")
    for file in pack_files([start.stores[-1] for start in starts]):
        parcel.add(f"{REPOSITORY}/objects/pack/{file.name}", str(file))


def _check(parcel: Parcel, redactor: Redactor) -> None:
    sizes = parcel.sizes()
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_BYTES:
        largest = ", ".join(sorted(sizes, key=sizes.__getitem__, reverse=True)[:3])
        raise UsageError(
            f"the bundle would have {len(sizes):,} files and {sum(sizes.values()) >> 20:,} MB, over the limit of "
            f"{MAX_FILES:,} and {MAX_BYTES >> 20:,} MB; the largest are {largest}. A job can read /test_data instead"
        )
    leaks = []
    for source in parcel.files.values() if redactor.secrets else ():
        (scan := redactor.fresh()).copy(source, os.devnull)
        leaks += [Problem(f"holds the value of {name}, so it cannot be sent", file=Path(source)) for name in scan.found]
    if leaks:
        raise UsageError(*leaks)
