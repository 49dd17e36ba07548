"""The parts that every view is made of."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

Tone = Literal["good", "bad", "unsure", "quiet"]
MARKS: dict[Tone, str] = {"good": "✓", "bad": "✗", "unsure": "?", "quiet": "·"}
WORST_FIRST: tuple[Tone, ...] = ("bad", "unsure", "good", "quiet")


class Line(NamedTuple):
    tone: Tone
    subject: str
    text: str = ""
    detail: str = ""

    @property
    def mark(self) -> str:
        return MARKS[self.tone]


def worst(tones: Iterable[Tone]) -> Tone:
    return min(tones, key=WORST_FIRST.index, default="quiet")


def figure(value: float) -> str:
    return f"{value:.3g}"


def signed(value: float, digits: int = 3) -> str:
    return f"{value:+.{digits}g}" if value else "0"


def points(share: float) -> str:
    return signed(round(share * 100, 0 if abs(share) >= 0.01 else 2), digits=6)


def span(interval: tuple[float, float] | None, show: Callable[[float], str]) -> str:
    return " to ".join(map(show, interval or ()))


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
