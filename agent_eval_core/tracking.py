"""Sends finished runs to the installed trackers. Register one under the `agent_eval.trackers` entry point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from agent_eval_core import extensions
from agent_eval_core.analysis.results import Results
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import UsageError
from agent_eval_core.pipeline.progress import Caller


@dataclass(frozen=True, kw_only=True)
class Tracked:
    links: dict[str, str] = field(default_factory=dict)
    """Where to look, by label: a URL or a command."""
    error: str | None = None
    """What did not arrive, and the command that finishes the job."""


class Tracker(ABC):
    """Its module is imported after every run, so it should import its client only in `send`."""

    @abstractmethod
    def wants(self, results: Results) -> bool: ...

    @abstractmethod
    def send(self, results: Results) -> Tracked:
        """May be called again for the same run. A failure is reported, not raised."""

    def fetch(self, reference: str, file: ConfigFile) -> Path:
        """A local copy of the run that `--baseline <tracker>:<reference>` names. Raises UsageError."""
        raise UsageError("this tracker gives no runs back")


def track(results: Results, caller: Caller) -> list[Tracked]:
    tracked = []
    for name, entry in extensions.installed("trackers").items():
        tracker: Tracker = entry.load()()
        if tracker.wants(results):
            caller.note(f"sending the run to {name}")
            tracked.append(tracker.send(results))
    return tracked
