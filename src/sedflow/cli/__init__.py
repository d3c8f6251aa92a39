"""The `sedflow` command. A subcommand's module is imported only when it is chosen."""

import argparse
import importlib
import io
import os
import sys

from sedflow.bundle import SCRIPTS
from sedflow.core.errors import UserError
from sedflow.core.exits import plain_errors

COMMANDS = {
    "init": "check your recordings and labels, and start a study of them",
    "run": "run a study, with any Snakemake target or option",
    "detect": "find events in recordings with a trained detector",
    "review": "pick detections for a person to check, on a page that opens from disk",
    "calibrate": "turn verdicts into thresholds for a wanted precision",
    "score": "score detected events against reference events",
}
FULL_INSTALL_ONLY = ("init", "run", "score")


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = argparse.ArgumentParser(prog="sedflow", description="Sound event detection.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words)  # prints the help or the mistake, and exits

    if isinstance(sys.stdout, io.TextIOWrapper):  # a table is UTF-8, also in a pipe on Windows
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with plain_errors():
            return _run(words[0], commands.choices[words[0]], words[1:])
    except SystemExit as refusal:
        if not isinstance(refusal.code, str):
            raise
        print(refusal.code, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`; Python would fail again as it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _run(name: str, parser: argparse.ArgumentParser, words: list[str]) -> int:
    _check_installed(name)
    command = importlib.import_module(f"sedflow.cli.{name}")
    command.add_arguments(parser)
    if name == "run":
        arguments, others = parser.parse_known_args(words)
        arguments.snakemake = others
    else:
        arguments = parser.parse_args(words)
    return command.main(arguments)


def _check_installed(name: str) -> None:
    if name in FULL_INSTALL_ONLY and not SCRIPTS.is_dir():  # the light install has no workflow
        raise UserError(
            f"`sedflow {name}` needs the full install, and this is the one for detection. "
            "Install sedflow again from its top folder: `pip install CLONE`, not `CLONE/detect`."
        )
