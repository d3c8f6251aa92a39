import contextlib
import hashlib
import shlex
from pathlib import Path

import pytest
import yaml
from support.folders import dogs, record, table, tag_table

from sedflow.cli import init, main
from sedflow.datasets.folder.survey import survey
from sedflow.datasets.settings import Folder
from sedflow.plan.own_data import manifest_job


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(Path("labels.tsv"), dogs(Path("audio")))


def run(*more, study="study", audio="audio", labels="labels.tsv"):
    return main(["init", f"--audio={audio}", f"--labels={labels}", *more, "--", study])


def config(study="study"):
    return yaml.safe_load(Path(study, "config.yaml").read_bytes())


def dataset(study="study"):
    return Folder(**config(study)["datasets"]["recordings"])


def test_it_summarises_the_data_and_writes_one_experiment(capsys, tmp_path):
    assert run() == 0
    paths = {"audio": str(tmp_path / "audio"), "labels": str(tmp_path / "labels.tsv")}
    assert config() == {
        "version": 1,
        "datasets": {"recordings": {"kind": "folder", **paths}},
        "experiments": {"main": {"datasets": ["recordings"], "systems": ["default"]}},
    }
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["strong", "4", "0.1", "min", "4"] in lines
    assert ["dog", "4"] in lines


def test_it_never_overwrites_a_config(capsys):
    run()
    Path("study/config.yaml").write_text("mine")
    assert run() == 1
    assert "never overwritten" in capsys.readouterr().err
    assert config() == "mine"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--system=valenti-mpl", "Did you mean valenti-mlp?"),
        ("--folds=1", "--folds: "),
        ("--group-pattern=(", "--group-pattern: not a regular expression"),
        ("--test-audio=audio", "needs both its audio and its labels"),
        ("--labels=.", "would be read as labels"),
        ("--unlabelled=nowhere", "nowhere is not a folder"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_written(option, message, capsys):
    assert run(option) == 1
    assert message in capsys.readouterr().err
    assert not Path("study").exists()


def test_a_long_list_of_problems_is_kept_in_full(capsys):
    table(Path("labels.tsv"), [(f"gone{n}.wav", 0, 1, "dog") for n in range(40)])
    assert run() == 1
    assert "and 15 more" in capsys.readouterr().err
    assert "gone39.wav" in Path("study/results/cache/checks.txt").read_text()
    assert not Path("study/config.yaml").exists()


def test_only_mono_audio_gets_mono_features(capsys):
    run("--system", "valenti-mlp")
    assert config()["systems"] == {"valenti-mlp": {"features": "mono-mfcc"}}
    assert "valenti-mlp takes mono features" in capsys.readouterr().out
    dogs(Path("audio"), channels=2)
    run("--system", "valenti-mlp", study="stereo")
    assert "systems" not in config("stereo")


def test_the_first_run_hashes_nothing_again(monkeypatch):
    def refuse_audio(file, algorithm, digest=hashlib.file_digest):
        assert not file.name.endswith((".wav", ".tsv")), f"{file.name} was hashed again"
        return digest(file, algorithm)

    test_labels = table(Path("test.tsv"), dogs(Path("audio/test")))
    run("--test-audio=audio/test", f"--test-labels={test_labels}")
    monkeypatch.setattr(hashlib, "file_digest", refuse_audio)
    settings = dataset()
    with contextlib.chdir("study"):
        manifest_job(settings)
        assert len(survey(settings)[0].recordings) == 8


def test_a_study_with_odd_names_moves_with_its_data(capsys):
    study, odd = "-Bob's café, {1}", Path("""-Bob's café, {1}/-no: "#1" ü""")
    rows = [(*row[:3], '<b>=cmd|"é"') for row in dogs(odd)]
    assert run(study=study, audio=odd, labels=table(odd / "[1].tsv", rows)) == 0
    assert Path(shlex.split(capsys.readouterr().out.splitlines()[-1])[-1]) == Path(study)
    settings = dataset(study)
    with contextlib.chdir(study):
        before = manifest_job(settings).identity
    with contextlib.chdir(Path(study).rename("moved")):
        assert manifest_job(settings).identity == before
        assert survey(settings)[0].classes == ['<b>=cmd|"é"']


@pytest.mark.parametrize(
    ("place", "chosen"),
    [("audio", None), ("weak/tags", "weak/tags"), ("weak/clips", "weak/clips"), ("weak", "weak")],
)
def test_tagged_recordings_are_found(place, chosen):
    record(Path(place, "t.wav"))
    assert run(f"--tags={tag_table(Path('weak/tags.tsv'), [('t.wav', 'dog')])}") == 0
    assert dataset().tagged_audio == (chosen and Path(chosen).resolve())
    assert len(survey(dataset())[0].part("tagged")) == 1


def test_large_data_gets_more_shards(monkeypatch):
    monkeypatch.setattr(init, "HOURS_PER_SHARD", 0.3 / 3600)
    run()
    assert dataset().shards == 14


def test_answers_are_kept_in_the_config_and_serve_every_table(capsys):
    bare = ("filename", "onset", "offset")
    table(Path("labels.tsv"), [row[:3] for row in dogs(Path("audio"))], header=bare)
    rows = [(*row, "bark") for row in dogs(Path("test"))]
    table(Path("test.tsv"), rows, "who", "what", header=bare)
    test = ("--test-audio=test", "--test-labels=test.tsv")
    assert run(*test) == 1
    questions = capsys.readouterr().err
    assert "`--class NAME`" in questions and "`--label-column who`" in questions
    assert run(*test, "--class=dog", "--label-column=who") == 0
    assert "the labels are taken from 'who'" in capsys.readouterr().out
    entry = config()["datasets"]["recordings"]
    assert (entry["class"], entry["label_column"]) == ("dog", "who")
    assert survey(Folder(**dataset().model_dump()))[0].classes == ["dog"]


@pytest.mark.parametrize("labels", ["found", "found/0.sedflow.txt"])
def test_detections_alone_are_not_labels(capsys, labels):
    Path("found").mkdir()
    for number in range(4):
        Path(f"found/{number}.sedflow.txt").write_text("0.1\t0.5\tdog\n")
    assert run(labels=labels) == 1
    assert "give them with `--partial`" in capsys.readouterr().err


@pytest.mark.parametrize("labels", ["audio", "audio/labels", "labels"])
def test_each_file_that_is_passed_over_is_named_once_and_enters_no_result(capsys, labels):
    Path(labels).mkdir(exist_ok=True)
    for number in range(4):
        Path(labels, f"{number}_annotations.csv").write_text("0.1,0.5,dog\n")
    Path(labels, "map.png").touch()
    Path("audio/night.wac").touch()
    assert run(labels=labels) == 0
    screen = capsys.readouterr().out
    assert (screen.count("map.png"), screen.count("night.wac"), screen.count(".csv")) == (1, 1, 0)
    assert survey(dataset())[0].notes == []


def test_the_matching_goes_into_the_experiment():
    assert run("--match=onset", "--collar=0.05") == 0
    assert config()["experiments"]["main"].items() >= {"match": "onset", "collar_s": 0.05}.items()
