"""Answers that were paid for, kept in the runs folder."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from agent_eval_core.llm.question import Json


class AnswerCache:
    """It only saves money, so a file that cannot be read or written is a miss."""

    def __init__(self, folder: Path, *, is_read: bool = True) -> None:
        self._folder, self.is_read = folder, is_read

    @staticmethod
    def key(*request: object) -> str:
        return hashlib.sha256(json.dumps(request, default=vars).encode()).hexdigest()

    def get(self, key: str) -> Json | None:
        with suppress(OSError, ValueError):
            if self.is_read and isinstance(answer := json.loads((self._folder / key).read_bytes()), dict):
                return answer
        return None

    def put(self, key: str, answer: Json) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
                json.dump(answer, file)
            os.replace(file.name, self._folder / key)
