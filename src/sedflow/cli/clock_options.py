"""The options of `detect` that say when each recording began."""

import argparse
from collections.abc import Callable

from sedflow.core.clock import read_pattern, read_zone


def add_clock_arguments(parser: argparse.ArgumentParser) -> None:
    about = "A start is taken from a file's metadata, or from a name as recorders write it."
    add = parser.add_argument_group("clock times", about).add_argument
    add(
        "--time-pattern",
        type=_checked_by(read_pattern),
        metavar="PATTERN",
        help="finds the start in other names, as in %%d-%%m-%%Y_%%H%%M%%S",
    )
    add(
        "--timezone",
        type=_checked_by(read_zone),
        metavar="ZONE",
        help="of the recorders' clocks, as in UTC+1 or Europe/London; times are given in it",
    )


def _checked_by(read: Callable[[str], object]) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        return text

    return check
