"""All that a detector found in a recording, from which a threshold only chooses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.core.phrases import listed

CONFIDENCE_DECIMALS = 4  # as tables show it, so that filtering a table gives the same events
Thresholds = float | Mapping[str, float] | None  # for every class, for some, or for none


class Candidates(NamedTuple):
    accepted: list[Event]  # at the detector's own thresholds
    rejected: list[Event]

    @property
    def all(self) -> list[Event]:
        return sorted(self.accepted + self.rejected)

    def at(self, thresholds: Thresholds) -> "Candidates":
        """Divide them anew. A class without a threshold stays as it is."""
        if not thresholds and thresholds != 0:
            return self
        divided = Candidates([], [])
        for was_accepted, events in ((True, self.accepted), (False, self.rejected)):
            for event in events:
                least = (
                    thresholds.get(event.label) if isinstance(thresholds, Mapping) else thresholds
                )
                is_accepted = was_accepted if least is None else confidence(event) >= least
                (divided.accepted if is_accepted else divided.rejected).append(event)
        return Candidates(sorted(divided.accepted), sorted(divided.rejected))


def confidence(event: Event) -> float:
    return round(event.confidence or 0.0, CONFIDENCE_DECIMALS)


def check_threshold(threshold: Thresholds, classes: Sequence[str]) -> None:
    for label, least in threshold.items() if isinstance(threshold, Mapping) else [("", threshold)]:
        if least is not None and not 0 <= least <= 1:
            raise UserError(f"The threshold must be from 0 to 1, not {least:g}.")
        if isinstance(threshold, Mapping) and label not in classes:
            raise UserError(
                f"A threshold is given for {label!r}, but the detector's classes are "
                f"{listed(map(repr, classes), 20)}."
            )
