"""Which of a detector's candidates a person is asked about."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from sedflow.core.candidates import Candidates, confidence
from sedflow.core.events import Event

DOUBTFUL, NEAR_MISS, CONFIDENT = "doubtful", "near miss", "confident"
SHORTLIST = 3  # candidates that are compared by their sound, for each that is picked
SAME_RECORDING = 0.3  # counts against a candidate, where the usual distance between sounds is 1
LEAST_SAMPLED = 0.2  # no useful threshold lies lower
Anything = TypeVar("Anything")


class Item(NamedTuple):
    filename: str
    event: Event
    reason: str = ""


def for_learning(
    found: Mapping[str, Candidates], count: int, sound_of: Callable[[Item], np.ndarray]
) -> list[Item]:
    """Each class gets an equal share of doubtful detections, near misses and confident ones."""
    queues = []
    for accepted, rejected in _by_class(found):
        half = len(accepted) // 2
        kinds = {DOUBTFUL: accepted[half:][::-1], NEAR_MISS: rejected, CONFIDENT: accepted[:half]}
        queues.append([[e._replace(reason=kind) for e in own] for kind, own in kinds.items()])
    by_kind = list(chain.from_iterable(zip(*queues, strict=True)))
    used: Counter[str] = Counter()
    picks = [
        _varied(_across_recordings(queue)[: SHORTLIST * share], share, sound_of, used)
        for queue, share in zip(by_kind, _shares(by_kind, count), strict=True)
    ]
    return list(_in_turn(picks))


def for_calibration(found: Mapping[str, Candidates], count: int) -> list[Item]:
    """Evenly spaced in each class's ranking, so that the sample above any confidence is fair.

    They are shuffled, which keeps it fair if the reviewer stops early.
    """
    random, items = np.random.default_rng(0), []
    rankings = []
    for accepted, rejected in _by_class(found):
        least = min([LEAST_SAMPLED, *(confidence(each.event) for each in accepted)])
        rankings.append(_ranked(accepted + [e for e in rejected if confidence(e.event) >= least]))
    for ranking, share in zip(rankings, _shares(rankings, count), strict=True):
        places = (np.arange(share) + random.random()) * len(ranking) / max(share, 1)
        items += [ranking[place] for place in places.astype(int)]
    return [items[place] for place in random.permutation(len(items))]


def _by_class(found: Mapping[str, Candidates]) -> list[tuple[list[Item], list[Item]]]:
    """Each class's accepted and rejected candidates, the most confident first."""
    sides: dict[str, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for filename, candidates in found.items():
        for side, events in enumerate(candidates):
            for event in events:
                sides[event.label][side].append(Item(filename, event))
    return [(_ranked(sides[label][0]), _ranked(sides[label][1])) for label in sorted(sides)]


def _ranked(items: list[Item]) -> list[Item]:
    return sorted(items, key=lambda item: -(item.event.confidence or 0))


def _shares(queues: Sequence[list[Item]], count: int) -> list[int]:
    """Equal shares. What a short queue can't use goes to the others."""
    turns = _in_turn([[number] * min(len(each), count) for number, each in enumerate(queues)])
    taken = Counter(islice(turns, count))
    return [taken[number] for number in range(len(queues))]


def _in_turn(queues: Sequence[list[Anything]]) -> Iterator[Anything]:
    return (each for turn in zip_longest(*queues) for each in turn if each is not None)


def _across_recordings(queue: list[Item]) -> list[Item]:
    """Move back a recording's later candidates, so that one noisy night can't fill the list."""
    earlier: Counter[str] = Counter()
    places = []
    for place, item in enumerate(queue, 1):
        earlier[item.filename] += 1
        places.append(place * earlier[item.filename] ** 2)
    return [queue[number] for number in np.argsort(places, kind="stable")]


def _varied(
    shortlist: list[Item], count: int, sound_of: Callable[[Item], np.ndarray], used: Counter[str]
) -> list[Item]:
    """Start with the first, and then always take the one least like those that are taken."""
    if len(shortlist) <= count:
        used.update(item.filename for item in shortlist)
        return shortlist
    sounds = np.array([sound_of(item) for item in shortlist])
    sounds /= np.sqrt(2 * sounds.var(axis=0).sum()) + 1e-9
    distances, picks = np.full(len(shortlist), 1e3), []
    for _ in range(count):
        repeats = np.array([used[item.filename] for item in shortlist])
        best = int(np.argmax(distances - SAME_RECORDING * repeats))
        distances = np.minimum(distances, np.linalg.norm(sounds - sounds[best], axis=1))
        distances[best] = -np.inf
        picks.append(shortlist[best])
        used[shortlist[best].filename] += 1
    return picks
