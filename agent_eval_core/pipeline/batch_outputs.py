"""Decides which of a batch's output files belong to which case."""

import re
from collections.abc import Mapping, Sequence

_NUMBERED = re.compile(r"([A-Za-z]+)-(\d+)")
Owners = Mapping[str, range]
"""The entry numbers of each case, from 1, in batch order."""


class NoMapping(Exception):
    """Any assignment would be a guess."""


def assign(names: Sequence[str], pattern: str, owners: Owners) -> dict[str, list[str]]:
    """`names` are relative to one output path."""
    if pattern == "*" or not names or (len(owners) == 1 and not pattern):
        return {case: list(names) for case in owners}
    if pattern:
        return _by_label(
            names, {pattern.format(n=n): case for case, numbers in owners.items() for n in numbers}, owners
        )
    by_id = _by_label(names, {case: case for case in owners}, owners)
    if sum(map(len, by_id.values())) == len(names):
        return by_id
    return _in_order(names, owners)


def owner_of(name: str, cases_by_label: Mapping[str, str]) -> str | None:
    """By the longest label that starts the name. `RFE-1` does not start `RFE-10`."""
    ends = (end for end in range(len(name), 0, -1) if not (name[end - 1].isdigit() and name[end : end + 1].isdigit()))
    return next((cases_by_label[name[:end]] for end in ends if name[:end] in cases_by_label), None)


def _by_label(names: Sequence[str], cases_by_label: Mapping[str, str], owners: Owners) -> dict[str, list[str]]:
    assigned: dict[str, list[str]] = {case: [] for case in owners}
    for name in names:
        if case := next(filter(None, (owner_of(part, cases_by_label) for part in name.split("/"))), None):
            assigned[case].append(name)
    return assigned


def _in_order(names: Sequence[str], owners: Owners) -> dict[str, list[str]]:
    groups: dict[tuple[str, int], list[str]] = {}
    for name in names:
        if match := _NUMBERED.match(name) or _NUMBERED.match(name.rpartition("/")[2]):
            groups.setdefault((match[1], int(match[2])), []).append(name)
    entries = sum(map(len, owners.values()))
    if 2 * len(groups) < len(owners):
        units = [[name] for name in sorted(names, key=_natural_order)]
    else:
        units = [groups[key] for key in sorted(groups)]
        series, numbers = zip(*groups, strict=True)
        # A gap before the last entry's number shows that the numbers are places in the batch.
        if len(set(series)) == 1 and min(numbers) >= 1 and max(numbers) == entries:
            units = [groups.get((series[0], number), []) for number in range(1, entries + 1)]
        elif len(set(series)) > 1 and len(set(numbers)) < len(numbers):
            raise NoMapping(f"its files are numbered in {len(set(series))} series")
    if len(units) == entries:
        return {case: [name for n in numbers for name in units[n - 1]] for case, numbers in owners.items()}
    raise NoMapping(f"it has {len(units)} outputs for {entries} {'cases' if entries == len(owners) else 'entries'}")


def _natural_order(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
