"""Mirrors a suite's cases into an MLflow evaluation dataset."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.case import Case
from agent_eval_core.config.case_files import ANNOTATION_FILES
from agent_eval_core.redaction import Redactor
from mlflow_plugin import text
from mlflow_plugin.connection import Connection, all_pages
from mlflow_plugin.spans import Json

_KEYS_TAG = "agent_eval.keys"
"""On our records: the expectations that came from the case, and not from a person in MLflow."""
_LONGEST_FILE = 100_000
_AT_ONCE = 500


class Mirrored(NamedTuple):
    added: int
    changed: int
    removed: int


def open_dataset(connection: Connection, eval_name: str) -> str:
    """Without a filter on time, MLflow searches only the last week, and an older dataset would get a twin."""
    name, client = text.name(eval_name), connection.client
    found = all_pages(
        client.search_datasets, experiment_ids=[connection.experiment_id], filter_string="created_time > 0"
    )
    oldest = min((each for each in found if each.name == name), key=lambda each: each.created_time, default=None)
    return str((oldest or client.create_dataset(name, connection.experiment_id)).dataset_id)


def mirror(
    connection: Connection, dataset_id: str, cases: Sequence[Case], redactor: Redactor, *, is_whole: bool
) -> Mirrored:
    """Records and expectations that people added stay. Unless the cases are the `whole` dataset, so do other cases."""
    stored: dict[str, list[Json]] = {}
    for record in connection.internals.records(dataset_id):
        if _KEYS_TAG in (record.get("tags") or {}):
            stored.setdefault(record["inputs"].get("case"), []).append(record)
    fresh, outdated, added = [], [], 0
    for case in cases:
        record, earlier = _record(case, redactor), stored.pop(text.clean(case.id), [])
        for old in earlier:
            theirs = (old.get("expectations") or {}).keys() - set(json.loads(old["tags"][_KEYS_TAG]))
            record["expectations"] = {**{name: old["expectations"][name] for name in theirs}, **record["expectations"]}
        if len(earlier) != 1 or text.digest(_content(earlier[0])) != text.digest(_content(record)):
            fresh.append(record)
            outdated += earlier  # a merge could neither change the inputs nor drop an expectation
            added += not earlier
    removed = [record for records in stored.values() for record in records] if is_whole else []
    ids = [record["dataset_record_id"] for record in (*outdated, *removed)]
    for start in range(0, len(ids), _AT_ONCE):
        connection.internals.delete_records(dataset_id, ids[start : start + _AT_ONCE])
    if fresh:
        connection.internals.merge_records(dataset_id, fresh)
    return Mirrored(added, len(fresh) - added, len(removed))


def _content(record: Json) -> list[object]:
    return [record["inputs"], record.get("expectations") or {}]


def _record(case: Case, redactor: Redactor) -> Json:
    files = dict(_reference_files(case))
    expectations = text.clean_value({**case.annotations, **({"reference_files": files} if files else {})})
    return {
        "inputs": redactor.value(text.clean_value({"case": case.id, "input": documents.plain(case.input)})),
        "expectations": {name: text.clean_value(_cut(value)) for name, value in redactor.value(expectations).items()},
        "tags": {_KEYS_TAG: json.dumps(list(expectations))},
    }


def _reference_files(case: Case) -> Iterator[tuple[str, str]]:
    for path in () if case.is_listed else case.answer_key:
        found = trees.files_under(path) if path.is_dir() else [("", str(path))]
        for name, source in found if path.name not in ANNOTATION_FILES else ():
            with open(source, encoding="utf-8-sig", errors="replace") as file:
                content = file.read(2 * _LONGEST_FILE)  # cut to length after redaction
            yield str(Path(path.name, name)), "(a binary file)" if "\0" in content else content


def _cut(value: object) -> object:
    if isinstance(value, dict):
        return {name: _cut(item) for name, item in value.items()}
    return text.clean(value, _LONGEST_FILE) if isinstance(value, str) else value
