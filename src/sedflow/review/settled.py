"""Leaves out of a review what earlier labels and verdicts already settle."""

from collections.abc import Mapping
from functools import cache

from sedflow.core.candidates import Candidates
from sedflow.core.events import Event
from sedflow.core.known import EVERY_CLASS
from sedflow.core.spans import Span, seconds_in, union, within
from sedflow.labels.reading import Labels


def unsettled(
    found: Mapping[str, Candidates], labels: Labels, names: Mapping[str, str]
) -> dict[str, Candidates]:
    """`names` gives the recording for each name in the labels."""
    return {**found} | {each: _left(found[each], labels, name) for name, each in names.items()}


def _left(candidates: Candidates, labels: Labels, name: str) -> Candidates:
    """A span that was judged unsure is settled too: asking again would only bring the same."""
    known = labels.known(name)
    checked = known.checked_spans
    unsure = [each for each in known.unsure if each not in labels.unjudged.get(name, ())]
    marks = [*labels.events[name], *known.picked, *known.absent, *unsure]

    @cache
    def spans(label: str) -> tuple[list[Span], list[Span]]:
        own = [[e for e in some if e.label in (label, EVERY_CLASS)] for some in (checked, marks)]
        return union(own[0] + own[1]), union(own[1])

    def is_open(event: Event) -> bool:
        settled, marked = spans(event.label)
        if 2 * seconds_in(within(settled, *event[:2])) >= event.offset - event.onset:
            return False
        # A detection that is longer than an earlier one still asks the same question.
        return not any(event.onset < a and b < event.offset for a, b in within(marked, *event[:2]))

    return Candidates(*(list(filter(is_open, events)) for events in candidates))
