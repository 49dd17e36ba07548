"""Reads the cases, and separates what the agent may see from the answers."""

import codecs
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.case_files import ANNOTATION_FILES, INPUT_FILES, files_named_by, is_reference
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problem, Problems, UsageError, did_you_mean, near_miss, reading_files
from agent_eval_core.hashing import hash_bytes, hash_file, hash_value

_NOT_CASES = {"__pycache__", "__MACOSX"}
_LITTER = ".DS_Store"


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    folder: Path
    input_name: str | None
    input_content: bytes
    input: Any
    """Parsed, with numbers and booleans that print as they were written."""
    annotations: dict[str, Any]
    workspace_files: dict[str, str]
    """The source of each further file that the agent gets, by its place in the workspace."""
    judged_with: tuple[Path, ...]
    """The annotations file and the files that it names."""
    answer_key: tuple[Path, ...]
    """Those and the references, less what the config hands to the agent."""
    input_hash: str
    """Of all that the agent gets."""
    answers_hash: str

    @property
    def fields(self) -> dict[str, Any]:
        return self.input if isinstance(self.input, dict) else {}


def find_dataset(file: ConfigFile) -> Path:
    if not file.config.dataset.path:
        raise UsageError("is needed: the folder that holds one folder for each case")
    folder = file.find(file.config.dataset.path, config_folder_first=True)
    if not folder.is_dir():
        raise UsageError(f"{file.config.dataset.path!r} must be a folder that holds one folder for each case")
    return folder


def case_ids(dataset: Path) -> list[str]:
    folders = (entry.name for entry in trees.entries(dataset) if entry.is_dir())
    return [name for name in folders if not name.startswith(".") and name not in _NOT_CASES]


def load_cases(file: ConfigFile, dataset: Path, wanted: Sequence[str], problems: Problems) -> list[Case]:
    known = case_ids(dataset)
    if not known:
        problems.error("dataset.path", f"{file.config.dataset.path!r} has no case folders")
    chosen = set(wanted or known)
    for name in sorted(chosen.difference(known)):
        problems.error(None, f"--cases: there is no case {name!r}{did_you_mean(name, known)}")
    listed = [entry for entry in file.config.dataset.workspace.files if isinstance(entry, str)]
    if private := [entry for entry in listed if entry in ANNOTATION_FILES]:
        problems.error("dataset.workspace.files", f"{private[0]} holds the answers, and is never given to the agent")
    cases = []
    for name in filter(chosen.__contains__, known):
        with problems.collect(case=name), reading_files():
            cases.append(_load_case(dataset / name, dataset, listed))
    for entry in listed if known else ():
        if not any(trees.is_direct(dataset / name, entry) for name in known):
            problems.warn("dataset.workspace.files", f"no case has {entry!r} (symlinks are left out)")
    return cases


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
        folder=folder,
        input_name=input_name,
        input_content=content,
        input=parsed,
        annotations=documents.plain(annotations),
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
