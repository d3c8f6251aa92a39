"""From two event tables to a result."""

from collections.abc import Mapping

from sedflow.core.errors import UserError
from sedflow.core.events import USUAL_MATCHING, EventTable, Matching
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
