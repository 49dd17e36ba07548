"""A run on disk. Whenever its writer is killed, what is there can be read and finished."""

import errno
import fcntl
import json
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import ValidationError

from agent_eval_core import trees
from agent_eval_core.errors import Problem, UsageError, reading_files, short_path
from agent_eval_core.records import Outcome, PlannedTrial, Record, Row, TrialResult, Verdict
from agent_eval_core.store import layout
from agent_eval_core.store.flat_row import Flat, flatten, row_line
from agent_eval_core.store.location import runs_base
from agent_eval_core.store.manifest import FORMAT_VERSION, ConditionInfo, Manifest, Metadata
from agent_eval_core.store.origin import other_tool

NEVER_STARTED = TrialResult(outcome=Outcome.UNMEASURED, error="never started")
_NOT_JUDGED = Verdict.errored("not judged: the run was stopped first")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_R = TypeVar("_R", bound=Record)


class RunIdTaken(UsageError):
    def __init__(self, path: Path) -> None:
        advice = "choose another --run-id, finish it with --resume, or replace it with --clean"
        super().__init__(f"the run id {path.name!r} is taken by {short_path(path)}; {advice}")


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._append_lock = threading.Lock()
        self._appended: dict[str, tuple[Row, str]] = {}
        """Each row with its line, so that putting the rows in order at the end does not serialise them again."""

    @classmethod
    def create(cls, path: Path, manifest: Manifest, metadata: Metadata) -> "RunDirectory":
        """The folder appears with its manifest in it or not at all, and only one of two rivals gets it."""
        make_runs_folder(path.parent)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=path.parent) as staging:
            run = cls(Path(staging, "run"))
            run.path.mkdir()
            run.save_manifest(manifest)
            run.save_metadata(metadata)
            try:
                run.path = run.path.rename(path)
            except OSError:
                if os.path.lexists(path):
                    raise RunIdTaken(path) from None
                raise
        return run

    @cached_property
    def manifest(self) -> Manifest:
        self._check_is_ours()
        return self._read(layout.MANIFEST, Manifest)

    @cached_property
    def metadata(self) -> Metadata:
        self._check_is_ours()
        return self._read(layout.METADATA, Metadata)

    def reload(self) -> None:
        """After its files were replaced."""
        self.manifest, self.metadata = self._read(layout.MANIFEST, Manifest), self._read(layout.METADATA, Metadata)

    def save_manifest(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.write(layout.MANIFEST, manifest.model_dump_json(indent=2))

    def save_metadata(self, metadata: Metadata) -> None:
        self.metadata = metadata
        self.write(layout.METADATA, metadata.model_dump_json(indent=2))

    def write(self, name: str, text: str) -> None:
        write_atomically(f"{self.path}/{name}", text)

    def case_folder(self, trial_id: str) -> str:
        return f"{self.path}/{layout.CASES}/{trial_id}"

    @contextmanager
    def locked(self) -> Iterator[BinaryIO]:
        """Keeps other processes out. The holder may leave a note in the file for the next one."""
        self._check_is_ours()
        with self._open_lock() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another process is working on {short_path(self.path)}") from None
            file.seek(0)
            try:
                yield file
            except OSError as error:
                if error.errno in _NO_ROOM and not error.filename:  # a failed write does not name its file
                    error.filename = short_path(self.path)
                raise

    def _open_lock(self) -> BinaryIO:
        try:
            return open(self.path / layout.LOCK, "a+b", buffering=0)
        except OSError as error:
            raise UsageError(Problem(f"cannot be written to: {error.strerror}", file=self.path)) from None

    def rows(self) -> list[Row]:
        """One for each planned trial, in plan order, with a verdict from each judge if it was measured."""
        saved = {row.case_id: row for row in self.saved_rows()}
        return [self.completed(trial, saved.get(trial.case_id)) for trial in self.manifest.case_matrix]

    def completed(self, trial: PlannedTrial, row: Row | None) -> Row:
        """The row as it counts: a verdict that is missing or out of date is an error."""
        if row is None or row.answers_hash != trial.answers_hash:
            row = Row.of(trial, self._trial_result(trial.case_id)).changed(judge_usage=row and row.judge_usage)
        verdicts = {}
        for judge in self.manifest.judging.everyone if row.is_measured else ():
            verdict = row.verdicts.get(judge.name)
            verdicts[judge.name] = verdict if verdict and verdict.judge_hash == judge.hash else _NOT_JUDGED
        return row if list(verdicts.items()) == list(row.verdicts.items()) else row.changed(verdicts=verdicts)

    def flat(self, row: Row) -> Flat:
        """In context-eval's fields."""
        return flatten(row, self.manifest, self._conditions[row.condition])

    @cached_property
    def _conditions(self) -> dict[str | None, ConditionInfo]:
        return {condition.name: condition for condition in self.manifest.conditions}

    def append(self, row: Row) -> None:
        line = self._line(row)
        self._appended[row.case_id] = row, line
        with self._append_lock, open(f"{self.path}/{layout.ROWS}", "ab") as file:
            file.write(line.encode())

    def save_rows(self, rows: Iterable[Row]) -> None:
        self.write(layout.ROWS, "".join(map(self._line, rows)))
        self._appended.clear()

    def _line(self, row: Row) -> str:
        appended, line = self._appended.get(row.case_id, (None, ""))
        return line if appended is row else row_line(row, self.flat(row))

    def forget_trial(self, trial_id: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self.case_folder(trial_id)}/{layout.RESULT}")
        trees.remove(self.case_folder(trial_id))

    def reopen(self) -> None:
        """Removes the verdict and the reports, which must never describe an earlier state of the run."""
        self.save_metadata(self.metadata.changed(finished_at=None, reading=None))
        for name in layout.DERIVED:
            (self.path / name).unlink(missing_ok=True)

    def _check_is_ours(self) -> None:
        if tool := other_tool(self.path):
            reason = f"was stored by {tool}, so it can only be shown, compared, exported or be a --baseline"
            raise UsageError(Problem(reason, file=self.path))

    def saved_rows(self) -> Iterator[Row]:
        with suppress(FileNotFoundError), open(self.path / layout.ROWS, "rb") as file:
            for line in file:
                with suppress(ValidationError):  # a torn line; the trial's own folder still has its result
                    yield Row.model_validate_json(line)

    def _trial_result(self, trial_id: str) -> TrialResult:
        try:
            return TrialResult.model_validate_json(Path(self.case_folder(trial_id), layout.RESULT).read_bytes())
        except (FileNotFoundError, ValidationError):
            return NEVER_STARTED

    def _read(self, name: str, model: type[_R]) -> _R:
        path = self.path / name
        try:
            with reading_files():  # a large plan is over the limit for users' files
                data = json.loads(path.read_bytes())
            if isinstance(data, dict) and data.get("format_version", 0) > FORMAT_VERSION:
                raise UsageError(Problem("was written by a newer agent-eval; upgrade to open it", file=path))
            return model.model_validate(data)
        except (ValueError, TypeError) as error:
            raise UsageError(Problem(f"is damaged: {str(error).splitlines()[0]}", file=path)) from None


def make_runs_folder(folder: Path) -> None:
    """It ignores itself in git, unless it is an `output_dir` that already holds other things."""
    folder.mkdir(parents=True, exist_ok=True)
    is_usual = folder.is_relative_to(runs_base())
    if is_usual or not os.listdir(folder):
        _ignore_in_git(runs_base() if is_usual else folder)


def _ignore_in_git(folder: Path) -> None:
    path = folder / ".gitignore"
    with suppress(FileExistsError), open(path, "xb", buffering=0) as file:
        try:
            file.write(b"*\n")
        except OSError:  # left empty by a full disk, it would let every later run into git
            path.unlink()
            raise


def write_atomically(path: str, text: str) -> None:
    with open(f"{path}.part", "wb") as file:
        file.write(text.encode(errors="replace"))
    os.replace(f"{path}.part", path)
