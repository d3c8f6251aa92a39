"""Seeded splits of whole groups, balanced by class."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from sedflow.core.events import EventTable
from sedflow.datasets.manifest import Recording

Amounts = Mapping[Any, float]


def make_folds(
    recordings: list[Recording], events: EventTable, folds: int, seed: int
) -> list[Recording]:
    """The recordings with folds from 1. No fold is empty, so few groups give fewer folds."""
    sides = deal(_amounts(recordings, events), [1.0] * folds, seed)
    return [each._replace(fold=sides[_group(each)] + 1) for each in recordings]


def hold_out(
    recordings: list[Recording], events: EventTable, share: float, seed: int
) -> list[Recording]:
    """About `share` of each class, but never all of one. Empty if the groups are too few."""
    groups = _amounts(recordings, events)
    sides = deal(groups, [1 - share, share], seed)
    kept = {key for group, side in sides.items() if not side for key in groups[group]}
    for group, side in sides.items():
        if side and not kept.issuperset(groups[group]):
            sides[group] = 0
            kept.update(groups[group])
    return [each for each in recordings if sides[_group(each)]]


def deal(groups: Mapping[str, Amounts], shares: Sequence[float], seed: int) -> dict[str, int]:
    """Give each group a side, so that the sides hold every amount in proportion to `shares`.

    Greedy least squares. Groups that hold much of something go first, while there is a choice.
    """
    totals: dict[Hashable, float] = defaultdict(float)
    for name in sorted(groups):
        for key, amount in groups[name].items():
            totals[key] += amount
    parts = {
        name: [(key, amount / totals[key]) for key, amount in groups[name].items()]
        for name in sorted(groups)
    }
    jitter = random.Random(seed).uniform
    urgency = {name: max(part for _, part in parts[name]) * jitter(0.5, 1.5) for name in parts}
    loads: list[dict[Hashable, float]] = [defaultdict(float) for _ in shares]
    sides = {}
    for name in sorted(parts, key=urgency.__getitem__, reverse=True):
        costs = [
            sum(part * (2 * load[key] + part) for key, part in parts[name]) / share
            for load, share in zip(loads, shares, strict=True)
        ]
        sides[name] = side = costs.index(min(costs))
        for key, part in parts[name]:
            loads[side][key] += part
    return sides


def _group(recording: Recording) -> str:
    return recording.group or recording.name


def _amounts(recordings: list[Recording], events: EventTable) -> dict[str, Amounts]:
    """Presence counts beside the number of events, which spreads a rare class over the sides."""
    groups: dict[str, dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    for recording in recordings:
        amounts = groups[_group(recording)]
        amounts["seconds"] += recording.duration_s
        for label, count in Counter(event.label for event in events[recording.name]).items():
            amounts["events", label] += count
            amounts["present", label] = 1
    return dict(groups)
