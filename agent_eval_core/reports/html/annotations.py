"""The cases' annotations: as text for each case, and as groups for the breakdown."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import yaml

from agent_eval_core.config import limits
from agent_eval_core.config.case_files import ANNOTATION_FILES
from agent_eval_core.reports.html.excerpts import read_part
from agent_eval_core.store import layout

_LARGEST_FILE = 64_000
_MOST_KEYS, _MOST_VALUES, _LONGEST_VALUE = 12, 24, 60


def read_annotations(run: str, case: str) -> tuple[str, bytes]:
    """The file's path in the run, and the start of it."""
    for name in ANNOTATION_FILES:
        with suppress(OSError):
            return (path := f"{layout.DATASET}/{case}/{name}"), read_part(f"{run}/{path}", _LARGEST_FILE)[0]
    return "", b""


class Groups:
    """An annotation groups cases if it has a few short values, and some cases share one or lack it."""

    def __init__(self) -> None:
        self._cases: set[str] = set()
        self._members: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, case: str, content: bytes) -> None:
        if case in self._cases:
            return
        self._cases.add(case)
        for key, label in _labels(content):
            if label in (values := self._members[key]) or len(values) <= _MOST_VALUES:
                values[label].append(case)

    def by_key(self) -> dict[str, dict[str, list[str]]]:
        """The cases, by annotation and value."""
        useful = [(key, values) for key, values in self._members.items() if self._tells_apart(values)]
        return dict(sorted(useful, key=lambda each: each[0])[:_MOST_KEYS])

    def _tells_apart(self, values: dict[str, list[str]]) -> bool:
        sizes = list(map(len, values.values()))
        return len(sizes) <= _MOST_VALUES and min(sizes) < len(self._cases) and (max(sizes) > 1 or len(sizes) == 1)


def _labels(content: bytes) -> Iterator[tuple[str, str]]:
    """As they are written. Building the values would take several times as long as the parser's nodes do."""
    try:
        limits.check_yaml(content)
        root = yaml.compose(content, yaml.CBaseLoader)
    except (yaml.YAMLError, ValueError):  # a marker in place of a secret need not be valid YAML
        return
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        nodes = value.value if isinstance(value, yaml.SequenceNode) else [value]
        for text in dict.fromkeys(node.value for node in nodes if isinstance(node, yaml.ScalarNode)):
            if isinstance(key, yaml.ScalarNode) and 0 < len(text) <= _LONGEST_VALUE:
                yield key.value, text
