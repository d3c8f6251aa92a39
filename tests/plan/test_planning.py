"""Which jobs a study has, and which of them a change gives another digest."""

import os
import shutil
from collections import Counter

import pytest
from support.study import Study

from sedflow.core.errors import UserError

TRAINING = {"train", "fit"}


@pytest.fixture
def study(tmp_path):
    return Study.of_tones(tmp_path / "study", experiments={"main": {"systems": ["gmm", "mlp"]}})


def training(study, systems, **experiment):
    study.configure(experiments={"main": {"systems": systems, **experiment}})
    return [job for job in study.plan() if job.stage in TRAINING]


def splits(jobs):
    return Counter((s["fold"], s["stop_on"]) for job in jobs for s in job.values["splits"])


def without_test_set(study):
    study.configure(datasets={"tones": {"test_audio": None, "test_labels": None}})


def test_touching_the_data_changes_nothing(study):
    assert not study.new_jobs(lambda: [os.utime(path) for path in study.folder.rglob("*")])


def test_resources_change_nothing(study):
    resources = {"training_threads": 4, "gpu": True, "memory_factor": 2}
    assert not study.new_jobs(lambda: study.configure(resources=resources))
    assert {job.stage for job in study.plan() if job.gpu} == {"train"}


def test_moving_the_audio_recomputes_only_its_listing(study):
    def move():
        shutil.move(study.folder / "train", study.folder / "elsewhere")
        study.configure(datasets={"tones": {"audio": "elsewhere"}})

    assert set(study.new_jobs(move)) == {"manifest", "tables", "report", "publish"}


def test_a_threshold_reruns_decoding_and_what_follows(study):
    new = study.new_jobs(lambda: study.configure(systems={"gmm": {"decoder": {"threshold": 0.6}}}))
    assert set(new) == {"decode", "assemble", "score", "events", "tables", "report", "publish"}
    assert new["decode"] == 1


def test_a_models_setting_retrains_that_model_alone(study):
    new = study.new_jobs(lambda: study.configure(systems={"mlp": {"model": {"epochs": 4}}}))
    assert (new["features"], new["fit"], new["train"], new["predict"]) == (0, 0, 2, 1)


def test_corrected_labels_retrain_but_recompute_no_features(study):
    new = study.new_jobs(lambda: study.relabel("train"))
    assert (new["features"], new["fit"], new["train"]) == (0, 2, 2)


def test_test_labels_reach_only_the_scores(study):
    new = study.new_jobs(lambda: study.relabel("test"))
    assert set(new) == {"manifest", "score", "tables", "report", "publish"}


def test_test_audio_retrains_nothing(study):
    new = study.new_jobs(lambda: study.add_recording("test", "more.wav"))
    assert new["predict"] == 2
    assert not TRAINING & set(new)


def test_a_recording_changed_in_place_is_noticed_despite_its_old_size_and_time(study):
    def change():
        path = study.folder / "train" / "train0.wav"
        before = path.stat()
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    new = study.new_jobs(change)
    assert (new["features"], new["fit"], new["train"]) == (3, 2, 2)  # the VAD has features too


def test_swapping_two_values_is_a_change(study):
    def decoder(min_event_s, max_gap_s):
        values = {"min_event_s": min_event_s, "max_gap_s": max_gap_s}
        study.configure(systems={"gmm": {"decoder": values}})

    decoder(1, 2)
    assert study.new_jobs(lambda: decoder(2, 1))["decode"] == 1


def test_an_added_recording_recomputes_one_shard(study):
    study.configure(datasets={"tones": {"shards": 3}}, experiments={"main": {"systems": ["gmm"]}})
    assert sum(job.stage == "features" for job in study.plan()) > 3
    new = study.new_jobs(lambda: study.add_recording("train", "more.wav"))
    assert (new["features"], new["fit"]) == (1, 2)


def test_decoders_share_their_networks(study):
    study.configure(systems={"sohn": {"extends": "mlp", "decoder": {"vad": "sohn"}}})
    assert len(training(study, ["mlp", "sohn"])) == 2


def test_yaos_models_are_one_chain_of_three_jobs(study):
    jobs = training(study, ["yao-rnn", "yao-drnn2", "yao-drnn3", "yao-fusion"])
    assert [len(job.values["model"]["cells"]) for job in jobs] == [1, 2, 3]
    assert [job.values["previous"] for job in jobs] == [None, *(str(j.output) for j in jobs[:2])]


def test_a_refit_takes_its_epochs_from_cleanly_stopped_folds(study):
    study.configure(systems={"mlp": {"final": "refit"}, "gmm": {"final": "refit"}})
    assert splits(training(study, ["gmm"])) == {(None, "nothing"): 1}
    *folds, refit = training(study, ["mlp"])
    assert splits(folds) == {(1, "held-out"): 1, (2, "held-out"): 1}
    assert refit.values["epochs_from"] == [str(job.output) for job in folds]


def test_a_single_network_needs_a_test_set(study):
    study.configure(systems={"mlp": {"final": "single"}})
    assert splits(training(study, ["mlp"])) == {(None, "held-out"): 1}
    without_test_set(study)
    assert splits(training(study, ["mlp"])) == {(1, "held-out"): 1, (2, "held-out"): 1}


def test_stopping_on_the_test_fold_reaches_no_detector_and_no_test_set(study):
    study.configure(systems={"mlp": {"final": "refit"}})
    rows = [{"system": "mlp"}, {"system": "gmm"}]
    table = {"test_set": "cross-validation", "stop_on_test_fold": True, "rows": rows}
    jobs = training(study, ["mlp"], tables={"dev": table}, folds_per_job=2)
    (optimistic,) = [job for job in jobs if (1, "test-fold") in splits([job])]
    assert sum(job.stage == "fit" for job in jobs) == 1

    tainted = {optimistic.slot}
    for job in study.plan():
        if any(each.slot in tainted for each in job.upstream):
            tainted.add(job.slot)
            assert job.stage != "assemble"
            assert job.values.get("part", "strong") == "strong"


def test_a_network_for_each_channel(tmp_path):
    study = Study.of_tones(tmp_path, channels=2)
    shards = [job.upstream[-1] for job in training(study, ["valenti-channels"])]
    channels = [shard.values["settings"]["channels"] for shard in shards]
    assert channels[::2] == [["left"], ["right"], ["mean"], ["difference"]]
    assert sum(job.stage == "fuse" for job in study.plan()) == 1


def test_binaural_features_are_refused_on_mono_audio_with_the_cure(study):
    with pytest.raises(UserError, match=r"(?s)8 mono.*valenti-mlp: \{features: mono-mfcc\}"):
        training(study, ["valenti-mlp"])


def test_one_table_needs_only_its_own_rows(study):
    study.configure(experiments={"main": {"tables": {"t": {"rows": [{"system": "gmm"}]}}}})
    assert not {"train", "assemble", "report"} & {job.stage for job in study.plan("main-t")}


def test_a_table_on_an_unknown_test_set_is_refused(study):
    table = {"test_set": "tests", "rows": [{"system": "gmm"}]}
    with pytest.raises(UserError, match="Did you mean `test`"):
        training(study, [], tables={"t": table})


def test_short_events_are_ranked_at_a_finer_collar_which_the_table_names(tmp_path):
    study = Study.of_tones(tmp_path, systems={"gmm": {"decoder": {"kind": "tuned"}}})
    for table in tmp_path.glob("*.tsv"):
        header, *rows = (line.split("\t") for line in table.read_text().splitlines())
        rows = [[name, a, f"{float(a) + 0.1:.2f}", label] for name, a, _, label in rows]
        table.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]))
    study.make()
    ranking = study.published()["tables/ranking.md"].decode()
    assert "ranked by Fine event F1" in ranking
    assert "fine event F1 a detection is right if its onset is within 50 ms" in ranking

    def choose():
        study.configure(experiments={"main": {"match": "overlap"}})

    assert study.new_jobs(choose).keys() & {"tune", "score", "fit"} == {"tune", "score"}
    study.make()
    assert "right if it overlaps" in study.published()["tables/ranking.md"].decode()
