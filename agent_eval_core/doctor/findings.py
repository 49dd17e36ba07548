"""What a checkup is given and what it returns. Register a `Checkup` under the `agent_eval.checkups` entry point."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from agent_eval_core.config.load import ConfigFile

Status = Literal["ok", "broken", "warning", "absent"]
"""Only `broken` makes `doctor` fail. A `warning` is a fault in something that the config can do without."""


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Status
    detail: str
    mend: str | None = None
    """What to do about it."""


@dataclass(frozen=True, kw_only=True)
class Needs:
    file: ConfigFile | None
    """None if there is no config, or none that loads."""
    runner: str
    """The backend that `--runner` names."""


Checkup = Callable[[Needs], Iterable[Finding]]
"""It yields nothing about a service that neither the config nor the environment names, and waits only seconds."""


def fault(subject: str, message: str, mend: str, *, is_needed: bool) -> Finding:
    """`mend` is used unless the message has advice of its own after a semicolon."""
    detail, _, advice = message.partition("; ")
    return Finding(subject, "broken" if is_needed else "warning", detail, advice or mend)
