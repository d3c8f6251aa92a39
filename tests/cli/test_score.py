import json
import subprocess
import sys

import pytest

from sedflow.cli import main
from sedflow.core.events import Event
from sedflow.labels.write import FORMATS, write_events

REFERENCE = {"x/a.wav": [Event(0, 1, "cat"), Event(2, 3, "dog")], "x/b.wav": []}


@pytest.fixture
def reference(tmp_path):
    write_events(REFERENCE, tmp_path / "reference.tsv")
    return tmp_path / "reference.tsv"


@pytest.fixture
def scores(capsys):
    def run(reference, estimate):
        assert main(["score", str(reference), str(estimate), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("reference", "estimate", "expected"),
    [
        ("desed/public.tsv", "desed_public_yao3.tsv", [0.50501, 0.80020, 0.29844]),
        ("desed/public.tsv", "desed_public_baseline.tsv", [0.38138, 0.72310, 0.41565]),
        ("scores/street_fold1_reference.txt", "street_fold1_detected.txt", [0, 0.31015, 1.06167]),
    ],
)
def test_real_outputs_get_sed_evals_scores(shared_data, scores, reference, estimate, expected):
    found = scores(shared_data / reference, shared_data / "scores" / estimate)
    assert [round(found[key], 5) for key in ("event_f1", "segment_f1", "segment_er")] == expected


def test_a_real_output_by_class_and_what_was_left_out(shared_data, scores):
    """The expected F1s are those of an independent collar scorer."""
    found = scores(shared_data / "desed/public.tsv", shared_data / "scores/desed_public_yao3.tsv")
    f1s = [round(100 * each["event_f1"], 1) for each in found["per_class"].values()]
    assert f1s == [46.1, 47.9, 55.4, 32.1, 41.9, 59.8, 59.9, 43.5, 50.7, 67.8]
    assert (found["recordings"], found["left_out_recordings"]) == (692, 6)


@pytest.mark.parametrize("format", FORMATS)
def test_any_format_with_names_paired_leniently(scores, reference, tmp_path, format):
    estimate = {"A.flac": [Event(0, 1, "cat")], "other.flac": [Event(0, 1, "owl")] * 2}
    write_events(estimate, tmp_path / "estimate", format)
    found = scores(reference, tmp_path / "estimate")
    assert (found["event_f1"], found["segment_f1"], found["segment_er"]) == (0.5, 2 / 3, 0.5)
    assert (found["left_out_recordings"], found["left_out_events"]) == (1, 2)
    assert (found["recordings"], found["recordings_without_estimate"]) == (2, 1)
    assert (found["settings"]["collar_s"], found["settings"]["offset_fraction"]) == (0.2, 0.2)


def test_two_label_tracks_are_one_recording_whatever_their_names(scores, tmp_path):
    (tmp_path / "mine.txt").write_text("0\t1\tcat\n")
    (tmp_path / "yours.txt").write_text("0\t1\tcat\n1\t2\towl\n")
    found = scores(tmp_path / "mine.txt", tmp_path / "yours.txt")
    assert found["event_f1"] == 1 and found["per_class"]["owl"]["event_er"] is None


@pytest.mark.parametrize("text", ["", "filename\tonset\toffset\tevent_label\n"])
def test_a_system_that_found_nothing_scores_zero(scores, reference, tmp_path, text):
    (tmp_path / "estimate.tsv").write_text(text)
    found = scores(reference, tmp_path / "estimate.tsv")
    assert (found["event_f1"], found["segment_f1"], found["segment_er"]) == (0, 0, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c.wav,0,1,cat", "No recording is in both files"),
        ("a.wav,0,1,cat\nA.wav,0,1,cat", "cannot tell which recordings"),
        ("a.wav,0,1,cat\na.wav,2,1,cat", "estimate.csv:2: the event ends"),
    ],
)
def test_mistakes_get_a_message(reference, tmp_path, capsys, text, cause):
    (tmp_path / "estimate.csv").write_text(text)
    assert main(["score", str(reference), str(tmp_path / "estimate.csv")]) == 1
    assert cause in capsys.readouterr().err


def test_two_processes_print_the_same_table_and_no_warning(reference):
    code = "import sys; from sedflow.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "score", reference, reference]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert (first.stdout, first.stderr) == (second.stdout, "")
    assert first.stdout.splitlines()[3].split() == ["Overall", *["1.0000", "0.0000"] * 2]
    assert "within 0.2 s" in first.stdout and "20% of the length" in first.stdout


def test_one_folder_may_hold_the_labels_and_the_detections(tmp_path, scores):
    (tmp_path / "a.txt").write_text("0\t1\tcat\n2\t3\tdog\n")
    write_events({"a.wav": [Event(0, 1, "cat")]}, tmp_path, "audacity")
    assert scores(tmp_path, tmp_path)["event_f1"] == 0.5
