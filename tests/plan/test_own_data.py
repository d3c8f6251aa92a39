from pathlib import Path

from support.folders import dogs, record, table

from sedflow.datasets.settings import Folder, Soundscapes
from sedflow.plan.own_data import manifest_job


def test_a_folder_is_identified_by_its_audio_and_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = dogs(Path("audio"))
    settings = Folder(audio="audio", labels=table(Path("labels.tsv"), rows))
    slots = [manifest_job(settings).slot]
    assert manifest_job(settings.model_copy(update={"shards": 3})).slot == slots[0]
    table(Path("labels.tsv"), rows[1:])
    slots.append(manifest_job(settings).slot)
    record(Path("audio/0.wav"), seconds=2)
    slots.append(manifest_job(settings).slot)
    assert len(set(slots)) == 3


def test_soundscapes_are_identified_by_their_clips_and_not_by_their_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dogs(Path("clips/dog"))
    before = manifest_job(Soundscapes(clips="clips")).slot
    moved = Soundscapes(clips=Path("clips").rename("moved"))
    assert manifest_job(moved).slot == before
    record(Path("moved/dog/new.wav"))
    assert manifest_job(moved).slot != before
