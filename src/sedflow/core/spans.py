"""Sets of moments, as sorted lists of (start, end) in seconds that don't touch each other."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

Span = tuple[float, float]


def union(spans: Iterable[Sequence[Any]]) -> list[Span]:
    """Each item starts with its two times, as an event does."""
    joined: list[Span] = []
    for start, end in sorted((each[0], each[1]) for each in spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def within(spans: list[Span], start: float, end: float) -> list[Span]:
    """The parts of `spans` between two times. A point counts if it lies in one."""
    parts = []
    for index in range(bisect_right(spans, start, key=lambda span: span[1]), len(spans)):
        first, last = spans[index]
        if first > end or (first == end and start < end):
            break
        parts.append((max(first, start), min(last, end)))
    return parts


def without(spans: list[Span], others: list[Span]) -> list[Span]:
    left = []
    for start, end in spans:
        edges = [start, *(time for part in within(others, start, end) for time in part), end]
        left += [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b > a]
    return left


def seconds_in(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)
