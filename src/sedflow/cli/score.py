"""Score detected events against reference labels."""

import argparse
import json
import sys
from collections.abc import Collection
from pathlib import Path

from sedflow.cli.label_options import add_label_arguments, given_answers
from sedflow.cli.matching_options import add_matching_arguments, given_matching
from sedflow.core.errors import UserError
from sedflow.core.events import Matching
from sedflow.core.known import COMPLETE
from sedflow.core.phrases import listed
from sedflow.io.folders import find_recordings
from sedflow.labels.comparison import Sides, read_sides
from sedflow.labels.pairing import pair
from sedflow.scoring.counts import keep_checked_time, score
from sedflow.scoring.frames import THRESHOLD, FrameScores
from sedflow.scoring.results import Result
from sedflow.scoring.summary import RANKED_BY, as_text, rank, ranking_as_text, summarise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, help="the true events: a table, or a folder of them")
    add("estimate", type=Path, nargs="+", help="detected events, or a folder of frame scores")
    add("--audio", type=Path, metavar="DIR", help="the recordings, for false alarms per hour")
    add("--json", action="store_true", help="print one JSON object")
    add_matching_arguments(parser)
    add_label_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    matching = Matching(**given_matching(arguments))
    frames = {path: FrameScores.read(path) for path in arguments.estimate}
    events = {path: each.events() if each else None for path, each in frames.items()}
    compared = read_sides(arguments.reference, events, given_answers(arguments))
    names = next(iter(compared.values())).reference
    durations = _durations(names, arguments.audio) if arguments.audio else None
    results, summaries, notes = {}, {}, []
    for path, sides in compared.items():
        results[str(path)] = result = _score(sides, frames[path], durations, matching)
        left_out = [own for name, own in sides.estimate.items() if name not in sides.paired]
        summaries[str(path)] = summarise(result) | {
            "recordings_without_estimate": len(sides.reference) - len(sides.paired),
            "left_out_recordings": len(left_out),
            "left_out_events": sum(map(len, left_out)),
        }
        notes += sides.notes + [f"{path}: {note}" for note in result.notes]
    for note in dict.fromkeys(notes):
        print(note, file=sys.stderr)
    if len(results) == 1:
        (summary,) = summaries.values()
        text = as_text(summary, matching)
    else:
        ranked = rank(results, summaries)
        summary = {"ranked_by": RANKED_BY, "estimates": ranked}
        text = ranking_as_text(ranked, matching)
    print(json.dumps(summary, indent=2, allow_nan=False) if arguments.json else text)
    return 0


def _score(
    sides: Sides, frames: FrameScores | None, durations: dict[str, float] | None, matching: Matching
) -> Result:
    reference, paired = sides.reference, sides.paired
    result = score(reference, {paired[n]: sides.estimate[n] for n in paired}, None, matching)
    if frames:
        values, edges_s = ({paired[name]: each[name] for name in paired} for each in frames[1:])
        result.notes.append(f"its frame scores become events where they exceed {THRESHOLD:g}.")
        if lacking := reference.keys() - values.keys():
            result.notes.append(f"No PSDS: it has no scores for {listed(sorted(lacking), 2)}.")
        elif any(each != COMPLETE for each in sides.known.values()):
            result.notes.append("No PSDS: that needs recordings that are labelled in full.")
        else:
            from sedflow.scoring.psds import compute_psds  # loads pandas

            result.psds, notes = compute_psds(
                reference, FrameScores(frames.classes, values, edges_s)
            )
            result.notes += notes
        durations = durations or (None if lacking else {n: edges_s[n][-1] for n in reference})
    if durations:
        keep_checked_time(result, durations, sides.known)
    return result


def _durations(names: Collection[str], folder: Path) -> dict[str, float]:
    from sedflow.io.audio import probe  # the rest needs no decoders

    if not folder.exists():
        raise UserError(f"{folder} does not exist. Give --audio the folder of the recordings.")
    recordings, _ = find_recordings([folder])
    found = pair(names, recordings).matched
    if missing := [name for name in names if name not in found]:
        raise UserError(
            f"{folder} lacks {listed(missing)}, or has several files that fit. Give --audio the "
            "folder that holds all the reference's recordings."
        )
    return {name: probe(recordings[filename]).duration_s for name, filename in found.items()}
