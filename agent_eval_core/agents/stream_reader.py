"""What reading one agent's output has in common with reading another's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from agent_eval_core.agents.events import Event
from agent_eval_core.agents.json_lines import Json, as_text


class StreamReader(ABC):
    """Turns the lines of one invocation into events, and remembers how the invocation stands."""

    def __init__(self) -> None:
        self.has_started = False
        """The program got far enough to print a line of its stream."""
        self.model_has_replied = False
        self.api_error = ""
        """The latest error of the model API, unless a reply came after it."""

    @staticmethod
    @abstractmethod
    def recognises(line: Json) -> bool:
        """Whether only this kind of agent would print the line."""

    @property
    @abstractmethod
    def is_finished(self) -> bool:
        """The final result has been printed, and all that is left for the program to do is to exit."""

    def feed(self, line: Json, received: str | None = None) -> Iterator[Event]:
        self.has_started = self.has_started or self.recognises(line)
        timestamp = as_text(line.get("timestamp") or line.get("written_at")) or received
        return _stamped(self._translate(line), timestamp)

    def close(self, received: str | None = None) -> Iterator[Event]:
        """The events that were waiting for the end of the stream."""
        return _stamped(self._remaining(), received)

    @abstractmethod
    def _translate(self, line: Json) -> Iterable[Event]: ...

    def _remaining(self) -> Iterable[Event]:
        return ()


def _stamped(events: Iterable[Event], timestamp: str | None) -> Iterator[Event]:
    return iter([{**event, "timestamp": timestamp} for event in events])
