"""`sedflow run`: Snakemake with the packaged Snakefile."""

import argparse
import os
import sys
from pathlib import Path

from sedflow.bundle import ROOT
from sedflow.core.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--directory STUDY] [--cores N] [--profile NAME] [TARGET ...] ..."
    parser.epilog = (
        "A target is an experiment (by default the study's first), EXPERIMENT-TABLE, an archive, "
        "or clean. Other options go to Snakemake: -n shows what would run."
    )
    parser.add_argument("-d", "--directory", type=Path, metavar="STUDY", help="default: here")
    parser.add_argument("-c", "--cores", metavar="N", help="default: all")
    parser.add_argument("--profile", metavar="NAME", help="slurm, or a Snakemake profile")


def main(arguments: argparse.Namespace) -> int:
    """Replaces this process, so that a signal sent to it reaches Snakemake."""
    options = ["--snakefile", str(ROOT / "Snakefile")]
    # Named, or any folder here called `default`, such as a detector, would take its place.
    options += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    if study := arguments.directory:
        if not study.is_dir():
            raise UserError(f"There is no study at {study}. `sedflow init` makes one.")
        options += ["--directory", str(study.absolute())]
    if not os.access(study or ".", os.W_OK):
        raise UserError(
            f"{(study or Path()).absolute()} is read-only, and the results go there. "
            "Keep config.yaml in a folder that you can write to; the data can stay where it is."
        )
    if profile := arguments.profile:
        packaged = ROOT / "profiles" / Path(profile).name
        is_packaged = packaged.is_dir() and not Path(profile).exists()
        options += ["--profile", str(packaged) if is_packaged else profile]
    if arguments.cores or not profile:
        options += ["--cores", arguments.cores or "all"]
    # -P: a file in the user's folder must not stand in for a library of the same name.
    os.execv(
        sys.executable, [sys.executable, "-P", "-m", "snakemake", *options, *arguments.snakemake]
    )
