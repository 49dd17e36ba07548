"""Leads from a logged dataset back to its case folders. Every `import mlflow` loads this, so it imports little."""

import os
from typing import Any

from mlflow.data.dataset_source import DatasetSource

_SCHEME = "agent-eval:"


class CaseFolderSource(DatasetSource):
    def __init__(self, path: str) -> None:
        self.path = path
        """From the project root, so that it holds in every checkout."""

    def load(self) -> str:
        """The folder in the project that the working directory is in."""
        folder = os.getcwd()
        while not os.path.isdir(found := os.path.normpath(os.path.join(folder, self.path))):
            if folder == (folder := os.path.dirname(folder)):
                raise FileNotFoundError(f"the cases are in {self.path}, from the root of their project")
        return found

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path}

    @classmethod
    def from_dict(cls, source_dict: dict[Any, Any]) -> "CaseFolderSource":
        return cls(source_dict["path"])

    @staticmethod
    def _get_source_type() -> str:
        return "agent_eval_cases"

    @staticmethod
    def _can_resolve(raw_source: Any) -> bool:
        return isinstance(raw_source, str) and raw_source.startswith(_SCHEME)

    @classmethod
    def _resolve(cls, raw_source: Any) -> "CaseFolderSource":
        return cls(raw_source.removeprefix(_SCHEME))
