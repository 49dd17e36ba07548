"""Experiments whose truth is known. `python -m tests.analysis.simulation` prints the table in docs/statistics.md."""

import itertools
import random
import statistics

from agent_eval_core.analysis.arms import Arm
from agent_eval_core.analysis.differences import Scores
from agent_eval_core.analysis.experiment import Experiment
from agent_eval_core.store.manifest import ConditionInfo

EASE = (1.2, 0.8)
"""Each case's chance of success is drawn from this beta distribution."""
MEAN = EASE[0] / sum(EASE)
SCALES = {
    "boolean": lambda draw, chance: float(draw() < chance),
    "graded": lambda draw, chance: ((draw() < chance) + (draw() < chance) + (draw() < chance) + (draw() < chance)) / 4,
}
DESIGNS = list(itertools.product(SCALES, (5, 20, 100), (1, 3)))
_INFO = ConditionInfo(agent="cli")


def experiments(count, scale, cases, repetitions, strengths):
    """An arm's strength multiplies every case's chance."""
    chance, trial = random.Random(f"{scale} {cases} {repetitions} {strengths}"), SCALES[scale]
    for _ in range(count):
        eases, arms = [chance.betavariate(*EASE) for _ in range(cases)], {}
        for name, strength in zip("abcdefgh", strengths, strict=False):
            arms[name] = Arm(name=name, info=_INFO, control=None, judges=(), rows=(), rewards={})
            # Making rows would take most of the time.
            vars(arms[name])["scores"] = {
                case: Scores([trial(chance.random, ease * strength) for _ in range(repetitions)])
                for case, ease in enumerate(eases)
            }
        yield Experiment(arms=arms)


def clear_rate(count, design, strengths):
    """How often any difference is called clear."""
    return statistics.fmean(
        any(each.is_clear for each in found.contrasts) for found in experiments(count, *design, strengths)
    )


def coverage(count, design, strength):
    """Of the first arm's score, and of the difference."""
    scores = differences = 0
    for found in experiments(count, *design, (1, strength)):
        (low, high), (least, most) = found.arms["a"].score_interval, found.contrasts[0].difference.interval
        scores += low <= MEAN <= high
        differences += least <= MEAN * (strength - 1) <= most
    return scores / count, differences / count


def power_of_advice(count, scale, repetitions, strength):
    """The cases that a pilot of 20 which saw about the true difference asks for, and how often those show it."""
    pilots = (found.contrasts[0] for found in experiments(count, scale, 20, repetitions, (1, strength)))
    typical = [each for each in pilots if abs(each.difference.change - MEAN * (strength - 1)) < 0.025]
    cases = round(statistics.median(each.cases_needed for each in typical if each.cases_needed))
    return cases, clear_rate(count, (scale, cases, repetitions), (1, strength))


if __name__ == "__main__":
    for design in DESIGNS:
        false_winners = [clear_rate(2000, design, (1,) * arms) for arms in (2, 4, 8)]
        rates = [*false_winners, *coverage(2000, design, 0.75), coverage(2000, design, 0.2)[1]]
        print("|", " | ".join([*map(str, design), *(f"{rate:.1%}" for rate in rates)]), "|", flush=True)
    for scale, repetitions in itertools.product(SCALES, (1, 3)):
        print(scale, repetitions, "cases and power:", *power_of_advice(1000, scale, repetitions, 0.85))
