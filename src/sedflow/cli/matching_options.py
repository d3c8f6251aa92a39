"""The options of `init` and `score` that say when a detection is right."""

import argparse
import math
from typing import Any, get_args

from sedflow.core.errors import UserError
from sedflow.core.events import COLLAR_S, MAX_COLLAR_S, MIN_COLLAR_S, Match


def add_matching_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("when a detection is right").add_argument
    add(
        "--match",
        choices=get_args(Match),
        help="both its edges are within the collar, its onset is, or it overlaps an event "
        "(default: collar)",
    )
    add("--collar", type=_seconds, metavar="SECONDS", help=f"default: {COLLAR_S}")


def given_matching(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Matching` that the user gave."""
    if arguments.match == "overlap" and arguments.collar:
        raise UserError("--match overlap has no collar. Leave out --collar.")
    given = {"match": arguments.match, "collar_s": arguments.collar}
    return {key: value for key, value in given.items() if value}


def _seconds(text: str) -> float:
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not MIN_COLLAR_S <= seconds <= MAX_COLLAR_S:
        limits = f"from {MIN_COLLAR_S:g} to {MAX_COLLAR_S:g}"
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds {limits}")
    return seconds
