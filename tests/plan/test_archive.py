"""The stages of an archive target, and what makes them run again."""

from pathlib import Path

import pytest
from support.detectors import assert_events, tone_network, write_detector, write_tones
from support.study import Study

from sedflow.cli import main
from sedflow.config.schema import Archive
from sedflow.core.errors import UserError
from sedflow.engine.jobs import ancestry
from sedflow.labels.read import read_labels
from sedflow.plan.archive import archive_job
from sedflow.reporting.settings import Survey
from sedflow.stages.archive import collect, detect_shard, refuse_bad_files

SCENE = [(0.2, 0.6, "low")]


@pytest.fixture
def folder(tmp_path):
    return write_detector(tmp_path / "detector")


@pytest.fixture
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(8):
        write_tones(Path(f"audio/site/{number}.wav"), SCENE, 1)
    return Path("audio")


def collected(folder, audio, format):
    shards = [Path("odd"), Path("even")]
    paths = sorted(audio.rglob("*.wav"), reverse=True)
    for start, shard in enumerate(shards):
        recordings = {path.relative_to(audio).as_posix(): path for path in paths[start::2]}
        detect_shard(folder, recordings, 1, shard)
    collect("field", shards, audio, Survey(format=format), ["a.wac"], Path("all"))
    return Path("all")


def test_the_shards_add_up_to_the_commands_table(folder, audio):
    (audio / "broken.wav").write_text("not audio")
    result = collected(folder, audio, "dcase")
    assert main(["detect", str(folder), str(audio), "-o", "events.tsv"]) == 1
    assert (result / "published/events.tsv").read_text() == Path("events.tsv").read_text()
    assert "broken.wav" in (result / "published/problems.txt").read_text()
    with pytest.raises(UserError, match=r"broken\.wav"):
        refuse_bad_files(result)
    assert "Passed over as not audio: 1 (a.wac)" in (result / "published/summary.txt").read_text()


def test_raven_tables_keep_the_archives_folders(folder, audio):
    table = collected(folder, audio, "raven") / "published/events/site/3.sedflow.selections.txt"
    (events,) = read_labels(table).checked().events.values()
    assert_events(events, SCENE)


def test_a_detector_that_the_experiment_does_not_make_is_refused_before_any_job(tmp_path):
    archive = {"detector": "results/main/detectors/gnm", "audio": "test"}
    study = Study.of_tones(tmp_path, archives={"field": archive})
    with pytest.raises(UserError, match="Did you mean `results/main/detectors/gmm`"):
        study.plan("field")
    assert not list(tmp_path.glob("results/cache/manifest/*"))


def test_only_what_changed_runs_again(folder, audio):
    def shards(**settings):
        job = archive_job("field", Archive(detector=folder, audio=audio, shards=7, **settings))
        return {each.slot for each in ancestry([job]) if each.stage == "detect"}

    before = shards()
    assert len(before) > 2
    assert shards(format="raven") == before
    assert shards(threshold=0.9, timezone="UTC") == before
    write_tones(audio / "new.wav", SCENE, 1)
    assert len(shards() - before) == 1
    (folder / "network0.onnx").write_bytes(tone_network(20))
    assert not shards() & before
