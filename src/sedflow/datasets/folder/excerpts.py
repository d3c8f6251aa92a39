"""Cuts recordings down to what is known of them, so that cost follows the labels."""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

from sedflow.core.events import cut_out
from sedflow.core.known import EVERY_CLASS, Known
from sedflow.core.spans import Span, seconds_in, union, within, without
from sedflow.datasets.folder.marks import Marked
from sedflow.datasets.manifest import STRONG, UNLABELLED, Recording

CONTEXT_S = 5.0  # around a verdict or a partial label
SHORTEST_S = 0.05
UNLABELLED_PIECE_S, LEAST_UNLABELLED_S = 20.0, 300.0
SHORTEST_STRETCH_S = 5.0


def cut_to_known(marked: list[Marked]) -> tuple[list[Marked], list[Recording]]:
    """Return the labelled recordings and excerpts, and a sample of the rest as unlabelled ones."""
    labelled: list[Marked] = []
    unknown: list[tuple[Recording, Span]] = []
    for each in marked:
        known, end_s = each.known, each.recording.duration_s
        if known.checked is None:
            labelled.append(each)
            continue
        checked, marks = union(known.checked), union(known.picked + known.absent)
        around = union((max(0, a - CONTEXT_S), min(end_s, b + CONTEXT_S)) for a, b in marks)
        taught = [span for span in without(around, checked) if within(marks, *span)]
        spans = sorted(checked + (taught if each.recording.part == STRONG else []))
        labelled += [excerpt(each, a, b) for a, b in spans if b - a >= SHORTEST_S]
        if each.recording.part == STRONG:
            unknown += [(each.recording, span) for span in without([(0, end_s)], union(spans))]
    wanted_s = sum(each.recording.duration_s for each in labelled)
    return labelled, _sample(unknown, max(LEAST_UNLABELLED_S, wanted_s))


def excerpt(marked: Marked, start_s: float, end_s: float) -> Marked:
    inside = partial(cut_out, start_s=start_s, end_s=end_s)
    known = marked.known
    checked = None if known.checked is None else inside(known.checked)
    if checked and union(e for e in checked if e.label == EVERY_CLASS) == [(0, end_s - start_s)]:
        checked = None
    own = Known(checked, inside(known.unsure), inside(known.absent), inside(known.picked))
    own = replace(own, absent=[]) if checked is None else own
    return Marked(_part_of(marked.recording, start_s, end_s), inside(marked.events), own)


def cut_into_stretches(labelled: list[Marked], folds: int) -> list[Marked]:
    """Where one file holds all that is checked, cut it so that each fold can have a share."""
    scored = [each for each in labelled if each.recording.part == STRONG and each.known.is_scored]
    total_s = sum(each.recording.duration_s for each in scored)
    if len({each.recording.path for each in scored}) != 1 or total_s < 2 * SHORTEST_STRETCH_S:
        return labelled
    longest_s = max(total_s / folds, SHORTEST_STRETCH_S)
    stretches = []
    for each in scored:
        length_s = each.recording.duration_s
        count = math.ceil(length_s / longest_s - 1e-6)
        pauses = without([(0, length_s)], union(each.events))
        cuts = [
            _pause_near(pauses, length_s * n / count, length_s / count / 4) for n in range(1, count)
        ]
        stretches += [excerpt(each, a, b) for a, b in pairwise([0, *cuts, length_s])]
    others = [each for each in labelled if each not in scored]
    return [
        each._replace(recording=each.recording._replace(group="")) for each in stretches
    ] + others


def _pause_near(pauses: list[Span], time_s: float, reach_s: float) -> float:
    """The middle of the longest pause within reach, so that no event is cut if that can be."""
    near = within(pauses, time_s - reach_s, time_s + reach_s) or [(time_s, time_s)]
    return round(sum(max(near, key=lambda span: span[1] - span[0])) / 2, 3)


def _part_of(recording: Recording, start_s: float, end_s: float) -> Recording:
    if start_s == 0 and end_s >= recording.duration_s:
        return recording
    return recording._replace(
        start_s=(recording.start_s or 0) + start_s, duration_s=end_s - start_s
    )


def _sample(unknown: list[tuple[Recording, Span]], wanted_s: float) -> list[Recording]:
    """Pieces spread evenly over the unknown audio. Scraps between excerpts are not worth one."""
    pieces = [
        _part_of(recording, a + (b - a) * n / count, a + (b - a) * (n + 1) / count)
        for recording, (a, b) in unknown
        if b - a >= min(CONTEXT_S, recording.duration_s)
        for count in [math.ceil((b - a) / UNLABELLED_PIECE_S)]
        for n in range(count)
    ]
    step = math.ceil(seconds_in(span for _, span in unknown) / wanted_s) or 1
    return [each._replace(part=UNLABELLED) for each in pieces[::step]]
