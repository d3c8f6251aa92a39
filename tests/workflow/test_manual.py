"""Follows each page of the manual as a reader would, on synthetic tones and with short trainings.

A page's fenced blocks are taken in order, in a folder of its own. Commands are run, YAML is added
to the study's config.yaml, Python is executed, and tables are read as labels. `STAND_INS` lists
the commands that can't run here as they stand, and the check that each gets instead.
"""

import argparse
import contextlib
import functools
import importlib
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest.mock import patch

import h5py
import numpy as np
import pandas as pd
import pytest
import snakemake.cli
import yaml
from markdown_it import MarkdownIt
from packaging.requirements import Requirement
from support.detectors import write_tones
from support.encoders import write_tone_encoder
from support.study import RATE, Study

from sedflow.bundle import ROOT
from sedflow.cli import main
from sedflow.config.study import load_study
from sedflow.labels.read import read_labels, read_tags

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")  # benchmarks, run again
FILE_NAMES = r"([\w.-]+\.\w+\s+)+"  # a block of these alone is no command
SHORT = {"epochs": 2, "epoch_steps": 40, "window_frames": 64, "batch_frames": 512}
SHORT |= {"mixed_precision": False}  # or Keras would keep it for the tests that follow
SMALL = {
    "folder": {"folds": 2, "shards": 1},
    "soundscapes": {"folds": 2, "shards": 1, "strong": 6, "test": 2, "length_s": 4},
}


class InterceptedError(Exception):
    """Stops a program at some call, and holds that call's arguments."""


def arguments_given(function, program):
    """Runs the program as far as its call of the named function."""

    def stop(*arguments, **_):
        raise InterceptedError(*arguments)

    with patch(function, stop), pytest.raises(InterceptedError) as stopped:
        program()
    return stopped.value.args


def for_snakemake(words):
    """The arguments that a `snakemake` or `sedflow run` command gives to Snakemake."""
    if words[0] == "snakemake":
        return words[1:]
    _, command = arguments_given("os.execv", lambda: main(words[1:]))
    return command[command.index("snakemake") + 1 :]


def call_snakemake(*arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def parsed_by_snakemake(words):
    return snakemake.cli.parse_args(for_snakemake(words))[1]


def dry_run(words):
    in_clone = words[0] == "snakemake" and not Path("Snakefile").exists()
    snakefile = ["--snakefile", ROOT / "Snakefile"] * in_clone
    call_snakemake(*for_snakemake(words), *snakefile, "--dry-run")


def is_in_the_makefile(words):
    text = (ROOT / "Makefile").read_text()
    if words[0] == "source":
        assert f"BIN := {Path(words[1]).parent}\n" in text
    else:
        assert all(re.search(rf"^{word.split('=')[0]}(:| \?=)", text, re.M) for word in words[1:])


def names_our_packages(words):
    """test_light_install.py and test_install.py really install from the folders and from git."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = [
        Requirement(each) for own in (project["dependencies"], *extras.values()) for each in own
    ]
    for word in set(words[2:]) - {"-c", "-e", "--no-deps"}:
        place = r"(?:\.|(?:git\+file:\S*)?CLONE)(?:/|#subdirectory=)?([\w.]*)(?:\[(\w+)\])?"
        if ours := re.fullmatch(place, word):
            assert (ROOT / ours[1]).is_file() or (ROOT / ours[1] / "pyproject.toml").is_file()
            assert ours[2] in (None, *extras)
        else:
            wanted = Requirement(word)
            (own,) = {each for each in needed if each.name == wanted.name}
            assert all(each.version in own.specifier for each in wanted.specifier)


def parsed_by_the_benchmark(words):
    name, parse = words[2], argparse.ArgumentParser.parse_args

    def start():
        runpy.run_module(name, run_name="__main__")

    with patch.object(sys, "path", [str(ROOT), *sys.path]), patch.object(sys, "argv", words[2:]):
        if name == "benchmarks":  # it checks the names after it has parsed them
            arguments_given("compileall.compile_dir", start)
        elif name == "benchmarks.leaks":  # it has no parser, and takes only folders
            assert importlib.import_module(name).print_reach
            assert not any(word.startswith("-") for word in words[3:])
        else:
            parse(*arguments_given("argparse.ArgumentParser.parse_args", start))


STAND_INS = {
    r"make |source ": is_in_the_makefile,
    r"pip (install|wheel) ": names_our_packages,
    r"python -m benchmarks": parsed_by_the_benchmark,
    # test_valenti2017.py and test_yao2020.py run the papers on miniatures, test_slurm.py runs a
    # cluster, test_graph.py a module, and test_install.py the demo and conda.
    r"(sedflow run|snakemake) .*--sdm conda": parsed_by_snakemake,
    r"(sedflow run|snakemake) .*(valenti2017|yao2020|tut2017|slurm|sed_main|demo)": dry_run,
}


def stand_in(words):
    return next((check for key, check in STAND_INS.items() if re.match(key, " ".join(words))), None)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page):
    return [each for token in tokens(page) for each in token.children or []]


class Reader:
    """Works in the current folder. All readers share their `trainings`, as one cache would."""

    def __init__(self, trainings):
        self.trainings = trainings

    def follow(self, page):
        for block in (each for each in tokens(page) if each.type == "fence"):
            print(f"{page.name}:{block.map[0] + 1}:\n{block.content}")
            if block.content.startswith("filename"):
                self.table(block.content)
            elif block.info in ("yaml", "python", "snakemake"):
                getattr(self, block.info)(block.content)
            elif block.info != "mermaid" and not re.fullmatch(FILE_NAMES, block.content):
                for line in block.content.replace("\\\n", " ").splitlines():
                    if words := shlex.split(line, comments=True):
                        self.command(words)

    def table(self, text):
        Path("shown.tsv").write_text(text)
        if "event_labels" in text:
            assert read_tags(Path("shown.tsv")).tags
        else:
            assert read_labels(Path("shown.tsv"), detections=True).checked().names
        if "[checked]" in text:  # label only a span of each recording, as the page says
            rows = pd.read_csv("labels.tsv", sep="\t")
            checked = rows.assign(onset=0, offset=4.8, event_label="[checked]").drop_duplicates()
            pd.concat([rows, checked]).to_csv("labels.tsv", sep="\t", index=False)

    def yaml(self, text):
        shown = yaml.safe_load(text)
        study = Study("mixing" if "soundscapes" in text else "study")
        if "version" in shown:  # a whole file
            study.write_config(shown)
        else:
            study.configure(**shown)
        with contextlib.chdir(study.folder):
            load_study([Path("config.yaml")])

    def python(self, text):
        if "def build(" in text:
            Path("study/my_model.py").write_text(text)
            return
        with contextlib.redirect_stdout(io.StringIO()) as screen:
            exec(text, {})
        assert screen.getvalue()

    def snakemake(self, text):
        Path("Snakefile").write_text(text)
        shutil.copy("study/config.yaml", "study.yaml")

    def command(self, words):
        if check := stand_in(words):
            check(words)
        elif words[:2] == ["sedflow", "run"]:
            self.run(words)
        elif words[0] == "sedflow":
            assert main(words[1:]) == 0
            if words[1] == "review":
                judge(Path(words[words.index("-o") + 1], "verdicts.tsv"))
        else:
            pytest.fail(f"Nothing runs `{shlex.join(words)}`. Add it to STAND_INS.")

    def run(self, words):
        """A plain run is made within this process, where Keras starts only once."""
        given = parsed_by_snakemake(words)
        study = Study(Path(given.directory).resolve())
        options = {word for word in words if word.startswith("-")} - {"--directory", "--cores"}
        if options or any(each == "clean" or "/" in each for each in given.targets):
            call_snakemake(*for_snakemake(words))
            return
        shorten(study)
        own = study.folder / "results" / "cache" / "train"
        shutil.copytree(self.trainings, own, dirs_exist_ok=True)
        study.make(*given.targets)
        shutil.copytree(own, self.trainings, dirs_exist_ok=True)


def shorten(study):
    config = yaml.safe_load((study.folder / "config.yaml").read_text())
    datasets = {name: SMALL[each["kind"]] for name, each in config["datasets"].items()}
    # A model of another kind inherits no settings from `default`.
    own = [name for name, each in config.get("systems", {}).items() if "keras" in str(each)]
    systems = {name: {"model": SHORT} for name in ["default", *own]}
    experiment = {"folds_per_job": 2}
    if SMALL["soundscapes"] in datasets.values():  # that page is about the data, not the network
        systems["quick"] = {"extends": "default", "model": {"kind": "linear"}}
        experiment["systems"] = ["quick"]
    study.configure(datasets=datasets, systems=systems, experiments={"main": experiment})


def judge(path):
    """Fills in the verdicts from the true events."""
    rows, truth = (pd.read_csv(each, sep="\t") for each in (path, "archive.tsv"))
    pairs = rows.reset_index().merge(truth, on=["filename", "event_label"], suffixes=("", "_true"))
    right = pairs.query("onset < offset_true and onset_true < offset")["index"]
    rows["verdict"] = np.where(rows.index.isin(right), "yes", "no")
    rows.to_csv(path, sep="\t", index=False)


def write_files():
    """What the pages take for granted. The labelled recordings are also in the archive."""
    for folder, table, numbers in (
        ("recordings", "labels.tsv", range(6)),
        ("new-recordings", "new-labels.tsv", range(60, 62)),
        ("archive", "archive.tsv", range(60)),  # enough to prove a precision of 0.9
    ):
        Path(folder).mkdir()
        Path(f"{folder}.tsv").write_text("filename\tonset\toffset\tevent_label\n")
        for number in numbers:
            Study(".").add_recording(folder, f"{number}.wav")
        Path(table).write_text(Path(f"{folder}.tsv").read_text().replace("low", "owl"))
    shutil.copy("archive/59.wav", "dawn.wav")
    shutil.copytree("recordings", "CORPORA/tut2017/audio")
    shutil.copy("labels.tsv", "CORPORA/tut2017")
    Path("benchmarks").mkdir()
    shutil.copy(ROOT / "benchmarks" / "tut2017.yaml", "benchmarks")
    # An encoder is known by its content, so this tiny ONNX model can bear BirdNET's name.
    write_tone_encoder("BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite")
    for source in range(3):
        for name, events in (("dog", [(0.2, 0.6 + source / 10, "low")]), ("rain", [])):
            write_tones(Path(f"mixing/clips/{name}/1-{source}-A.wav"), events, 1 + source)
    with h5py.File("mixing/room.sofa", "w") as room:
        room.update({"Data.IR": np.eye(8)[None, :2], "Data.SamplingRate": [RATE]})
        room["Data.Delay"] = [(0, 0)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with those files and a finished study, and the reader who made it."""
    reader = Reader(tmp_path_factory.mktemp("trainings"))
    with contextlib.chdir(tmp_path_factory.mktemp("desk")):
        write_files()
        reader.command(shlex.split("sedflow init study --audio recordings --labels labels.tsv"))
        reader.command(shlex.split("sedflow run --directory study"))
        return Path.cwd(), reader


@each_page
def test_a_reader_can_follow_the_page(page, desk, tmp_path, monkeypatch):
    folder, reader = desk
    own = ["study"] if "sedflow init study" in page.read_text("utf-8") else []
    shutil.copytree(folder, tmp_path, ignore=shutil.ignore_patterns(*own), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    reader.follow(page)


@functools.cache
def help_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as screen, pytest.raises(SystemExit) as end:
        main([command, "--help"])
    assert end.value.code == 0
    return screen.getvalue()


@each_page
def test_the_commands_and_options_within_sentences_exist(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in {each.content for each in spans(page) if each.type == "code_inline"}:
        if check := stand_in(text.split()):
            check(shlex.split(text))
        elif named := re.match(r"(?:sedflow |(?=(?:init|detect|review|score) -))(\w+)", text):
            known = help_of(named[1])
            if named[1] == "run":
                known += snakemake.cli.get_argument_parser().format_usage()
            assert set(re.findall(r"--[\w-]+", text)) <= set(re.findall(r"--[\w-]+", known)), text


def anchors(page):
    """As GitHub makes them."""
    blocks = tokens(page)
    titles = [blocks[n + 1].content for n, each in enumerate(blocks) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_every_link_resolves(page):
    links = [each.attrs.get("href") or each.attrs.get("src") for each in spans(page)]
    links += re.findall(r'<img src="([^"]+)"', page.read_text("utf-8"))
    for link in (each for each in links if each and "://" not in each):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    links = {each.attrs.get("href") for each in spans(PAGES[0])}
    assert {page.relative_to(ROOT).as_posix() for page in PAGES[1:]} <= links
