"""An experiment's arms: every combination of agent profile, variant, matrix cell, and with or without the skill."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agent_eval_core.ablation import WITH_SKILL, WITHOUT_SKILL
from agent_eval_core.config import execution
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problem, Problems, did_you_mean, near_miss
from agent_eval_core.options import RunOptions
from agent_eval_core.store.location import folder_label

MAX_CONDITIONS = 1_000
_LONGEST_LEVEL = 60
_OPTION_FACTORS = {
    "model": "model",
    "effort": "effort",
    "subagent": "subagent_model",
    "subagent_model": "subagent_model",
}


@dataclass(frozen=True, kw_only=True)
class Arm:
    variant: str | None
    profile: str | None
    """A key of `agents`."""
    cell: Mapping[str, str]
    """The matrix's levels."""
    skill: str | None
    """With `--ablate`, which side it is."""
    control_variant: str | None = None
    """The variant that the others are compared with."""

    @property
    def name(self) -> str | None:
        return self._joined(*(name and folder_label(name) for name in (self.variant, self.profile)))

    @property
    def name_without_profile(self) -> str | None:
        return self._joined(self.variant)

    def _joined(self, *first: str | None) -> str | None:
        return "__".join(filter(None, (*first, *itertools.starmap(_label, self.cell.items()), self.skill))) or None

    @property
    def lacks_skill(self) -> bool:
        return self.skill == WITHOUT_SKILL

    @property
    def is_control(self) -> bool:
        return self.lacks_skill or (self.control_variant is not None and self.variant == self.control_variant)

    @property
    def control(self) -> "Arm | None":
        """What its lift is measured against. `--ablate` comes before a control variant."""
        if self.skill == WITH_SKILL:
            return replace(self, skill=WITHOUT_SKILL)
        return replace(self, variant=self.control_variant) if self.control_variant and not self.is_control else None

    @property
    def levels(self) -> dict[str, str]:
        own = {"variant": self.variant, "agent": self.profile, "skill": self.skill and self.skill.partition("-")[0]}
        return {name: level for name, level in own.items() if level} | dict(self.cell)

    @property
    def options(self) -> dict[str, Any]:
        return {_OPTION_FACTORS[name]: level for name, level in self.cell.items() if name in _OPTION_FACTORS}

    @property
    def overrides(self) -> dict[str, str]:
        """Of each case's input."""
        return {name: level for name, level in self.cell.items() if name not in _OPTION_FACTORS}


def arms_of(suite: Suite, options: RunOptions, problems: Problems) -> list[Arm]:
    config = suite.config
    factors = dict(sorted(config.matrix.factors.items())) if config.matrix else {}
    # A flag pins its factor to one level.
    factors = {
        name: levels for name, levels in factors.items() if not getattr(options, _OPTION_FACTORS.get(name, ""), None)
    }
    variants = _chosen("variant", list(config.variants), options.variant, problems)
    profiles = _chosen("agent", list(config.profiles), options.agent, problems)
    sides = [WITH_SKILL, WITHOUT_SKILL] if options.ablate else [None]
    axes: list[Sequence[Any]] = [profiles if config.agents else [None], variants, *factors.values(), sides]
    if math.prod(map(len, axes)) > MAX_CONDITIONS:
        problems.error("matrix.factors", f"they make more than the limit of {MAX_CONDITIONS:,} conditions")
        return []
    problems.extend(_check_factors(suite, factors))
    controls = [name for name, variant in config.variants.items() if variant.control]
    if len(controls) > 1:
        problems.error(f"variants.{controls[1]}.control", f"only one variant can be the control, and {controls[0]} is")
    control = next((name for name in controls if name in variants), None)
    return [
        Arm(
            profile=profile,
            variant=variant,
            skill=side,
            cell=dict(zip(factors, cell, strict=True)),
            control_variant=control,
        )
        for profile, variant, *cell, side in itertools.product(*axes)
    ]


def _chosen(kind: str, known: list[str], wanted: list[str] | None, problems: Problems) -> Sequence[str | None]:
    for name in (name for name in wanted or () if name not in known):
        problems.error(None, f"--{kind}: there is no {kind} {name!r}{did_you_mean(name, known)}")
    problems.extend(_collisions(f"{kind}s", "names", [folder_label(name) for name in known]))
    return [name for name in known if name in (wanted or known)] or known[:1] or [None]


def _collisions(key: str, what: str, labels: list[str]) -> Iterator[Problem]:
    # Folder names ignore case on macOS.
    for label, count in Counter(label.lower() for label in labels).items():
        if count > 1:
            yield Problem(f"two {what} would get the same folder name, {label!r}", key)


def _check_factors(suite: Suite, factors: Mapping[str, list[str]]) -> Iterator[Problem]:
    fields = {str(name) for case in suite.cases for name in case.fields}
    calls: list[execution.Execution | execution.Step] = [suite.config.execution, *suite.config.execution.steps]
    used = " ".join([str(suite.config.runner.command), *(call.prompt or call.arguments for call in calls)])
    for name, levels in factors.items():
        key = f"matrix.factors.{name}"
        yield from _collisions(key, "levels", [_label(name, level) for level in levels])
        if name in _OPTION_FACTORS:
            continue
        if suite.config.execution.mode == "batch":
            yield Problem("sets an input field, which needs mode: case", key)
        for case in suite.cases:
            if not isinstance(case.input, dict):
                yield Problem("cannot be set in an input that is a list", key, case=case.id)
        if suite.cases and name not in fields and not re.search(rf"(\{{|input\W+){re.escape(name)}\b", used):
            likely = near_miss(name, [*_OPTION_FACTORS, *fields])
            ending = f"; did you mean {likely!r}?" if likely else ", so only an agent that reads its input file sees it"
            yield Problem(f"is not a field of any case or template{ending}", key, is_warning=not likely)


def _label(factor: str, level: str) -> str:
    return folder_label(f"{factor}-{level}", _LONGEST_LEVEL)
