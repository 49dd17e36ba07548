"""Agents, backends, builtin judges, trackers, checkups and subcommands are found through entry points."""

from functools import cache
from importlib import metadata
from typing import Any, Literal

from agent_eval_core.errors import UsageError, did_you_mean

Kind = Literal["agents", "backends", "checkups", "commands", "judges", "trackers"]


@cache
def _all_entry_points() -> metadata.EntryPoints:
    return metadata.EntryPoints(entry for package in metadata.distributions() for entry in package.entry_points)


@cache
def installed(kind: Kind) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in _all_entry_points().select(group=f"agent_eval.{kind}")}


def load(kind: Kind, name: str) -> Any:
    entries = installed(kind)
    if name not in entries:
        raise UsageError(f"{name!r} is not one of the installed {kind}{did_you_mean(name, entries)}")
    return entries[name].load()
