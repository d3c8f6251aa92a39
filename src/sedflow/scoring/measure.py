"""What counts as right in a study, and which metric ranks its systems."""

from typing import NamedTuple

from sedflow.core.events import COLLAR_S, USUAL_MATCHING, Match, Matching

ANY_OVERLAP = Matching("overlap")  # what a listener who counts calls would accept
LONG_EVENT_S = 2.0  # the edges of longer sounds are seldom labelled to within the usual collar
FINE_COLLARS_S = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


class Measure(NamedTuple):
    metric: str
    matching: Matching  # of event F1 and the other event scores
    fine_matching: Matching | None = None  # of fine event F1
    counted: Matching = ANY_OVERLAP  # of confidences, and of precision against the threshold

    @property
    def strictest(self) -> Matching:
        """The matching that the decoder is tuned for."""
        return self.fine_matching or self.matching


def choose_measure(match: Match | None, collar_s: float | None, typical_s: float) -> Measure:
    """Follow the user's choice, or else the length of a typical training event."""
    if match or collar_s:
        matching = Matching(match or "collar", collar_s or COLLAR_S)
        return Measure("event_f1", matching, counted=matching)
    if typical_s >= LONG_EVENT_S:
        return Measure("segment_f1", USUAL_MATCHING)
    if 0 < typical_s < COLLAR_S:  # within the usual collar, a detection could miss it altogether
        fine_s = next(
            (each for each in FINE_COLLARS_S if each <= typical_s / 2), FINE_COLLARS_S[-1]
        )
        return Measure("fine_event_f1", USUAL_MATCHING, Matching("collar", fine_s))
    return Measure("event_f1", USUAL_MATCHING)
