"""Reads the cases, and separates what the agent may see from the answers."""

import codecs
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.case import Case
from agent_eval_core.config.case_files import ANNOTATION_FILES, INPUT_FILES, files_named_by, is_reference
from agent_eval_core.config.case_lists import read_list, usable_id
from agent_eval_core.config.entries import task_in
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problem, Problems, UsageError, did_you_mean, near_miss, reading_files
from agent_eval_core.hashing import hash_bytes, hash_file, hash_value

_NOT_CASES = {"__pycache__", "__MACOSX"}
_LITTER = ".DS_Store"


def find_dataset(file: ConfigFile) -> Path:
    if not file.config.dataset_path:
        raise UsageError("is needed: the folder that holds one folder for each case")
    return file.find(file.config.dataset_path, config_folder_first=True)


def case_ids(dataset: Path) -> list[str]:
    if not dataset.is_dir():
        return list(read_list(dataset).entries)
    folders = (entry.name for entry in trees.entries(dataset) if entry.is_dir())
    return [name for name in folders if not name.startswith(".") and name not in _NOT_CASES]


def load_cases(file: ConfigFile, dataset: Path, wanted: Sequence[str], problems: Problems) -> list[Case]:
    config, known, entries = file.config, case_ids(dataset), None if dataset.is_dir() else read_list(dataset)
    if not known:
        problems.error(config.dataset_key, f"{config.dataset_path!r} has no {'cases' if entries else 'case folders'}")
    chosen = set(map(usable_id, wanted) if wanted else known)
    for name in sorted(chosen.difference(known)):
        problems.error(None, f"--cases: there is no case {name!r}{did_you_mean(name, known)}")
    listed = [entry for entry in config.dataset.workspace.files if isinstance(entry, str)]
    if private := [entry for entry in listed if entry in ANNOTATION_FILES]:
        problems.error("dataset.workspace.files", f"{private[0]} holds the answers, and is never given to the agent")
    cases, has_tasks = [], bool(config.repo or config.evaluation or config.profiles)
    for name in filter(chosen.__contains__, known):
        with problems.collect(case=name), reading_files():
            case = entries.case(name) if entries else _load_case(dataset / name, dataset, listed)
            cases.append(_as_task(case) if has_tasks and not case.task else case)
    for entry in listed if known else ():
        if not any(trees.is_direct(dataset / name, entry) for name in known):
            problems.warn("dataset.workspace.files", f"no case has {entry!r} (symlinks are left out)")
    return cases


def _as_task(case: Case) -> Case:
    """The checks stand among the annotations. They run with the trial, so editing them makes it another trial."""
    file = next(iter(case.judged_with), case.folder)
    task = task_in(documents.load(file, as_written=True) or {} if case.judged_with else {}, file)
    return replace(case, task=task, input_hash=hash_value([case.input_hash, task.model_dump()]))


def _load_case(folder: Path, dataset: Path, listed: Sequence[str]) -> Case:
    if not folder.name.isprintable():
        raise UsageError(f"the case folder {folder.name!r} has a character in its name that cannot be printed")
    problems = Problems()
    names = os.listdir(folder)
    input_name = next((name for name in INPUT_FILES if name in names), None)
    annotations_name = next((name for name in ANNOTATION_FILES if name in names), None)
    content, parsed, annotations = b"", {}, {}
    if input_name:
        with problems.collect():
            content = documents.read_bytes(folder / input_name).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            parsed = _expect(
                (dict, list), documents.parse(content, folder / input_name, as_written=True), folder / input_name
            )
    if annotations_name:
        with problems.collect():
            annotations = _expect(
                dict, documents.load(folder / annotations_name, as_written=True), folder / annotations_name
            )
    problems.extend(_misnamed(folder, names, [*listed, input_name, annotations_name]))
    problems.raise_errors()

    judged_with = [folder / annotations_name] if annotations_name else []
    judged_with += files_named_by(annotations, folder, dataset).values()
    private = [*judged_with, *(folder / name for name in names if is_reference(name) or name in ANNOTATION_FILES)]
    files = dict(_workspace_files(folder, [*listed, "answers.yaml"] if "answers.yaml" in names else listed, private))
    files = {
        place: source for place, source in files.items() if place != input_name and os.path.basename(place) != _LITTER
    }
    given = {*files, input_name, *listed}
    return Case(
        id=folder.name,
        label=folder.name,
        folder=folder,
        input_name=input_name,
        input_content=content,
        input=parsed,
        annotations_as_written=annotations,
        workspace_files=files,
        judged_with=tuple(judged_with),
        answer_key=tuple(path for path in dict.fromkeys(private) if str(path).removeprefix(f"{folder}/") not in given),
        input_hash=hash_value([hash_bytes(content), {name: hash_file(source) for name, source in files.items()}]),
        answers_hash=hash_value([repr(annotations), *map(hash_file, judged_with[1:])]),
    )


def _expect(kinds: type | tuple[type, ...], value: Any, path: Path) -> Any:
    if value is not None and not isinstance(value, kinds):
        raise UsageError(Problem("must be a mapping, with lines such as `name: value`", file=path))
    return {} if value is None else value


def _misnamed(folder: Path, names: list[str], in_use: list[str | None]) -> Iterator[Problem]:
    """A case that silently lacked `anotations.yaml` would be judged without its answers."""
    for expected in (INPUT_FILES, ANNOTATION_FILES):
        if not set(expected).intersection(names):
            for name in names:
                if (
                    name not in in_use
                    and name.lower().endswith((".yaml", ".yml", ".json", ".txt"))
                    and (likely := near_miss(name, expected))
                ):
                    yield Problem(f"is not read under this name; did you mean {likely!r}?", file=folder / name)


def _workspace_files(folder: Path, listed: Sequence[str], private: list[Path]) -> Iterator[tuple[str, str]]:
    for entry in listed:
        if entry == ".":
            for name, source in trees.files_under(folder):
                if not any(Path(source).is_relative_to(path) for path in private):
                    yield name, source
        elif trees.is_direct(folder, entry):
            path = folder / entry
            if path.is_file():
                yield entry, str(path)
            yield from ((f"{entry}/{name}", source) for name, source in trees.files_under(path))
