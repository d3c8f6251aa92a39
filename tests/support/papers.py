"""Runs a paper's target as a user would, and reads its tables."""

import csv
import subprocess
import sys
from pathlib import Path

import yaml


def run_paper(target, study, config):
    """The folder of the target's results."""
    (study / "config.yaml").write_text(yaml.safe_dump({"version": 1, **config}))
    sedflow = Path(sys.executable).with_name("sedflow")
    command = [sedflow, "run", "--directory", study, "--cores", "2", target]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-5000:]
    return study / "results" / target


def table_rows(results, name):
    with (results / "tables" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def table_pages(results, name):
    """The table's text in each format."""
    paths = [results / "tables" / f"{name}.{suffix}" for suffix in ("tsv", "md", "tex")]
    return [path.read_text(encoding="utf-8") for path in paths]
