"""The `sedflow` command. A subcommand's module is imported only when it is chosen."""

import argparse
import importlib
import os
import sys

from sedflow.core.exits import plain_errors

COMMANDS = {
    "init": "check your recordings and labels, and start a study of them",
    "run": "run a study, with any Snakemake target or option",
    "detect": "find events in recordings with a trained detector",
    "review": "pick detections for a person to check, on a page that opens from disk",
    "calibrate": "turn verdicts into thresholds for a wanted precision",
    "score": "score detected events against reference events",
}


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = argparse.ArgumentParser(prog="sedflow", description="Sound event detection.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words)  # prints the help or the mistake, and exits

    command = importlib.import_module(f"sedflow.cli.{words[0]}")
    chosen = commands.choices[words[0]]
    command.add_arguments(chosen)
    if words[0] == "run":
        arguments, others = chosen.parse_known_args(words[1:])
        arguments.snakemake = others
    else:
        arguments = chosen.parse_args(words[1:])
    try:
        with plain_errors():
            return command.main(arguments)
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
