"""`review.yaml`: what people made of a run's trials."""

import fcntl
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from agent_eval_core.config import documents
from agent_eval_core.config.fields import Text
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.store.run_directory import write_atomically

REVIEW = "review.yaml"


class Review(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    reviewer: Text = "human"
    feedback: dict[Text, Text | None] = {}
    """A comment for each reviewed trial. An empty one means that it is acceptable."""
    mlflow_feedback: dict[Text, dict[str, Any]] = {}

    @field_validator("feedback", "mlflow_feedback", mode="before")
    @classmethod
    def _blank_is_empty(cls, value: Any) -> Any:
        return value or {}

    @property
    def comments(self) -> dict[str, str]:
        return {trial_id: (comment or "").strip() for trial_id, comment in self.feedback.items()}


def load_review(run: Path) -> Review:
    path = run / REVIEW
    try:
        return Review.model_validate((documents.load(path, as_written=True) or {}) if path.exists() else {})
    except ValidationError as error:
        faults = (
            (".".join(map(str, each["loc"])), each["msg"].replace("Input should", "must")) for each in error.errors()
        )
        raise UsageError(*(Problem(message, key or None, path) for key, message in faults)) from None


def save_review(run: Path, review: Review, run_id: str) -> None:
    counts = {"reviewed_cases": len(review.feedback), "feedback_cases": sum(map(bool, review.feedback.values()))}
    data = {"run_id": run_id, **counts, **dict(review), **counts}
    write_atomically(f"{run}/{REVIEW}", documents.dump(data, REVIEW).decode())


def record_answer(run: Path, run_id: str, trial_id: str, comment: str) -> None:
    """The file is read anew, so that what someone else wrote to it meanwhile stays."""
    folder = os.open(run, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        review = load_review(run)
        save_review(run, review.model_copy(update={"feedback": {**review.feedback, trial_id: comment}}), run_id)
    finally:
        os.close(folder)
