"""What the workflow itself costs: planning, starting jobs, and keeping two cores busy."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import soundfile
from support import desed_miniature, tut_miniature
from support.server import serving
from support.study import RATE, Study

from benchmarks.harness import Row, Usage, time_command
from sedflow.io.files import read_json

REPEATS = 3
MANY_CLIPS = 20_000
PAPERS = {"valenti2017": tut_miniature.serve_tut, "yao2020": desed_miniature.serve_desed}
ONE_RULE = "`snakemake`, one rule"


def one_rule(folder: Path, *options: str) -> Usage:
    """With nothing to do."""
    folder.mkdir(exist_ok=True)
    (folder / "Snakefile").write_text("rule a:\n    output: 'a'\n    shell: 'touch a'\n")
    (folder / "a").touch()
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
    return time_command(command, REPEATS, cwd=folder)


def nothing_to_do(folder: Path, clips: int) -> Row:
    study = Study.of_tones(folder / f"{clips}", experiments={"main": {"systems": ["always-on"]}})
    random = np.random.default_rng(0)
    with (study.folder / "train.tsv").open("a") as table:
        for number in range(clips - 8):
            noise = random.integers(-999, 999, RATE // 2, np.int16)
            soundfile.write(study.folder / "train" / f"{number}.wav", noise, RATE)
            table.write(f"{number}.wav\t0\t0.2\tlow\n{number}.wav\t0.3\t0.4\thigh\n")
    study.run()
    ours, peer = time_command(study.command(), REPEATS), one_rule(folder / "peer")
    return Row.of(f"a run with nothing to do, {clips:,} clips", ONE_RULE, ours, peer, 1 / 3)


def dry_run(folder: Path, paper: str) -> Row:
    """Of all its jobs, on a synthetic miniature of its corpus that has been indexed."""
    study = Study(folder / paper)
    study.folder.mkdir()
    with serving() as server:
        study.write_config(PAPERS[paper](server))
        study.run(paper, "--until", "manifest")
    jobs = len(study.plan(paper))
    ours = time_command(study.command(paper, "--dry-run"), REPEATS)
    peer = one_rule(folder / "peer", "--dry-run")
    return Row.of(f"a dry run of {paper}, {jobs} jobs", ONE_RULE, ours, peer, 1 / 3)


def whole_experiment(folder: Path) -> Iterator[Row]:
    usages = {}
    for cores in ("1", "2"):
        study = Study(folder / f"cores-{cores}")
        study.folder.mkdir()
        logging_imports = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        usages[cores] = time_command(study.command("--cores", cores, "demo"), env=logging_imports)
    yield Row.of("the demo, `--cores 2`", "`--cores 1`", usages["2"], usages["1"], 1.7)
    starting_s, working_s = start_up(study.folder)
    yield Row("the demo's imports and compilation", "all its jobs", starting_s, working_s, 5)


def start_up(study: Path) -> tuple[float, float]:
    """Seconds of imports and compilation, and seconds in all, of a study's jobs.

    The study ran with PYTHONPROFILEIMPORTTIME=1. Compilation is what each training's first epoch
    took beyond its usual one.
    """
    cache = study / "results" / "cache"
    logs = "".join(path.read_text() for path in cache.glob("logs/*/*.log"))
    imports = sum(map(int, re.findall(r"import time: +(\d+)", logs))) / 1e6
    curves = [pd.read_table(path)["seconds"] for path in cache.glob("train/*/*/curve.tsv")]
    compilation = sum(seconds[0] - median(seconds[1:]) for seconds in curves)
    total = sum(read_json(path)["seconds"] for path in cache.glob("*/*/usage.json"))
    return imports + compilation, total


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from (nothing_to_do(folder, clips) for clips in (8, MANY_CLIPS))
        yield from (dry_run(folder, paper) for paper in PAPERS)
        yield from whole_experiment(folder)
