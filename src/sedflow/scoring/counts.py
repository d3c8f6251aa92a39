"""From two event tables to a result."""

from collections.abc import Mapping, Sequence

from sedflow.core.errors import UserError
from sedflow.core.events import USUAL_MATCHING, EventTable, Matching
from sedflow.core.known import COMPLETE, EVERY_CLASS, Known
from sedflow.core.spans import seconds_in, union, within
from sedflow.scoring.matching import count_events
from sedflow.scoring.results import Counts, Result
from sedflow.scoring.segments import count_segments, segments_in

MAX_CLASSES = 2000


def score(
    reference: EventTable,
    estimate: EventTable,
    durations: Mapping[str, float] | None = None,
    matching: Matching = USUAL_MATCHING,
) -> Result:
    """Score the recordings of the reference. One without a duration ends with its last event."""
    recordings = sorted(reference)
    pairs = [(reference[name], estimate.get(name, [])) for name in recordings]
    classes = sorted({event.label for pair in pairs for events in pair for event in events})
    if len(classes) > MAX_CLASSES:
        raise UserError(
            f"There are {len(classes):,} different labels, and the limit is {MAX_CLASSES:,}. "
            "Check that the column of labels holds classes, not remarks."
        )
    durations_s = [durations[name] for name in recordings] if durations else []
    if durations is None:
        durations = {
            name: max((event.offset for events in pair for event in events), default=0.0)
            for name, pair in zip(recordings, pairs, strict=True)
        }
    segments = [segments_in(durations[name]) for name in recordings]
    by_segment = (count_segments(*pair, n) for pair, n in zip(pairs, segments, strict=True))
    by_event = (count_events(*pair, matching) for pair in pairs)
    counts = {"segment": Counts.of(by_segment, classes), "event": Counts.of(by_event, classes)}
    return Result(classes, recordings, segments, counts, matching, durations_s)


def keep_checked_time(
    result: Result, durations: Mapping[str, float], known: Mapping[str, Known]
) -> None:
    """Give the result the time that false alarms are divided by. What is unknown is left out."""

    def seconds(labels: Sequence[str]) -> list[float]:
        return [
            _checked_s(known.get(name, COMPLETE), labels, durations[name])
            for name in result.recordings
        ]

    result.durations_s = seconds(result.classes or [EVERY_CLASS])
    # Only a span about one class can set the classes apart.
    if any(span.label for each in known.values() for span in each.checked_spans + each.unsure):
        by_class = {label: seconds([label]) for label in result.classes}
        result.class_durations_s = {c: s for c, s in by_class.items() if s != result.durations_s}


def _checked_s(known: Known, labels: Sequence[str], duration_s: float) -> float:
    """The time in which any of these classes is scored."""
    if known == COMPLETE:
        return duration_s
    spans = union(span for label in labels for span in known.scored_spans(label))
    return seconds_in(within(spans, 0, duration_s))
