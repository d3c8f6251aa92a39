"""Telling the user which clips are missing, and stopping when they are too many."""

from collections.abc import Mapping

from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.datasets.corpora.layout import DOWNLOADS
from sedflow.datasets.manifest import TRAINING_PARTS
from sedflow.io.tsv import write_tsv

NAMES_SHOWN = 10


def account_for(
    missing: Mapping[str, Mapping[str, str]], listed: Mapping[str, int], min_coverage: float
) -> list[str]:
    """Write the list of `missing` (by part, then clip: the reason) and return notes about it."""
    if not missing:
        return []
    rows = [(part, name, why) for part, clips in missing.items() for name, why in clips.items()]
    # Not in the job's output, which is discarded if the job stops.
    path = DOWNLOADS / f"missing-{digest_of(rows)[:8]}.tsv"
    write_tsv(path, ["part", "filename", "reason"], rows)

    notes, shortfalls = [], []
    for part, clips in missing.items():
        present = listed[part] - len(clips)
        count = f"The {part} set has {present} of {listed[part]} clips"
        if present / listed[part] < min_coverage:
            more = ", ..." if len(clips) > NAMES_SHOWN else "."
            shortfalls.append(f"{count}. Missing: {', '.join(list(clips)[:NAMES_SHOWN])}{more}\n")
        elif part in TRAINING_PARTS:
            notes.append(f"{count}.")
        else:
            notes.append(f"{count}, so its scores are not comparable with published ones.")
    if shortfalls:
        raise UserError(
            f"{''.join(shortfalls)}That is below `min_coverage` ({min_coverage:g}). {path} lists "
            "every missing clip and why. Set the dataset's `clips` to a fuller copy, or lower "
            "`min_coverage` to go on without them."
        )
    return [*notes, f"{path} lists the missing clips."]
