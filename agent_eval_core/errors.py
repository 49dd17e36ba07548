"""Mistakes in what the user gave us, collected so that all are reported at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    message: str
    key: str | None = None
    file: Path | None = None
    case: str | None = None
    is_warning: bool = False

    def __str__(self) -> str:
        place = (self.file and short_path(self.file), self.key, self.case and f"case {self.case}")
        return ": ".join(part for part in (*place, self.message) if part)


class UsageError(Exception):
    """Nothing was run, and nothing was written over."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(problem) if isinstance(problem, str) else problem for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


class NoSuchRun(UsageError):
    """Its store was reached, and does not have it."""


class Problems:
    """The errors and warnings found so far. Those that name a key and no file are about `file`."""

    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self._found: dict[Problem, None] = {}
        self._settled: tuple[str, ...] = ()

    def settle(self, key: str) -> None:
        """Nothing more is said about this key or those under it: it would only follow from the first mistake."""
        self._settled += (f"{key}.",)

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            if f"{problem.key}.".startswith(self._settled):
                continue
            self._found[replace(problem, file=self.file) if problem.key and not problem.file else problem] = None

    def error(self, key: str | None, message: str, case: str | None = None) -> None:
        self.extend([Problem(message, key, case=case)])

    def warn(self, key: str | None, message: str, case: str | None = None) -> None:
        self.extend([Problem(message, key, case=case, is_warning=True)])

    @contextmanager
    def collect(self, key: str | None = None, case: str | None = None) -> Iterator[None]:
        """Notes a UsageError raised in the block, and carries on after the block."""
        try:
            yield
        except UsageError as error:
            self.extend(replace(found, key=found.key or key, case=found.case or case) for found in error.problems)

    @property
    def warnings(self) -> list[Problem]:
        return [problem for problem in self._found if problem.is_warning]

    def raise_errors(self) -> None:
        if any(not problem.is_warning for problem in self._found):
            raise UsageError(*self._found)


@contextmanager
def reading_files() -> Iterator[None]:
    """Before a run starts, a file that cannot be read is a mistake in the input like any other."""
    try:
        yield
    except OSError as error:
        file = Path(error.filename) if error.filename else None
        raise UsageError(Problem(f"cannot be read: {error.strerror}", file=file)) from None


def near_miss(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a typo of."""
    by_folded = {candidate.lower(): candidate for candidate in known}
    folded = word.lower()
    matches = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.8)
    matches += [candidate for candidate in by_folded if sorted(candidate) == sorted(folded)]
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely one, or else some of the known ones."""
    choices = sorted(known)
    if likely := near_miss(word, choices):
        return f"; did you mean {likely!r}?"
    return f" (known: {', '.join(choices[:12])}{', ...' if len(choices) > 12 else ''})" if choices else ""


def short_path(path: Path) -> str:
    """The path as the user would type it from the working directory."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
