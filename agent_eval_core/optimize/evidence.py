"""`optimize.json`: what was tried, and what came of it."""

from typing import Literal

from agent_eval_core.optimize.scores import Change
from agent_eval_core.records import Record

PATCH = "best.patch"
EVIDENCE = "optimize.json"


class Attempt(Record):
    number: int
    status: Literal["kept", "rejected", "discarded"]
    """A discarded edit was not run."""
    reason: str
    editor_said: str = ""
    seen: Change | None = None
    held_out: Change | None = None
    """Both are against the best version before it."""


class Evidence(Record):
    target: str
    folder: str
    seen_cases: list[str]
    held_out_cases: list[str]
    attempts: list[Attempt] = []
    stopped: str = ""
    """Why it went no further."""
    is_measured: bool = False
    """Whether the user's own files got a score."""
    seen: Change | None = None
    held_out: Change | None = None
    """From the user's files to the best version, if an edit was kept."""
    patch: str | None = None
    patch_root: str | None = None
    """The folder in which `git apply` takes the patch."""
    is_applied: bool = False
    cost_usd: float | None = None
    """None if a part of it is not known."""
    known_cost_usd: float = 0.0
