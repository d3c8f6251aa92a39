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
    def run(reference, estimate, *options):
        assert main(["score", str(reference), str(estimate), "--json", *options]) == 0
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
    assert first.stdout.splitlines()[3].split() == [
        "Overall",
        *["1.0000", "0.0000"] * 2,
        *["1.0000"] * 2,
    ]
    assert "within 200 ms" in first.stdout and "20 % of its length" in first.stdout


def test_one_folder_may_hold_the_labels_and_the_detections(tmp_path, scores):
    (tmp_path / "a.txt").write_text("0\t1\tcat\n2\t3\tdog\n")
    write_events({"a.wav": [Event(0, 1, "cat")]}, tmp_path, "audacity")
    assert scores(tmp_path, tmp_path)["event_f1"] == 0.5


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(["score", *map(str, arguments)]) == 1
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize("name", ["a.txt", "a.sedflow.txt"])
def test_a_folder_is_not_scored_against_itself(tmp_path, refusal, name):
    (tmp_path / name).write_text("0\t1\tcat\n")
    assert "both the reference and the estimate" in refusal(tmp_path, tmp_path)
    assert "both the reference and the estimate" in refusal(tmp_path / name, tmp_path)


@pytest.mark.parametrize("events", [[Event(0, 1, "cat")], []])
def test_a_track_is_not_paired_with_a_table_of_another_recording(tmp_path, refusal, scores, events):
    track, table = tmp_path / "a.txt", tmp_path / "found.tsv"
    track.write_text("0\t1\tcat\n")
    write_events({"b.wav": events}, table)
    assert "after its recording" in refusal(track, table)
    assert scores(track.rename(tmp_path / "b.txt"), table)["event_f1"] == len(events)


def test_recordings_under_an_unusual_heading_stay_apart(tmp_path, scores):
    for name, (first, second) in (("ours", "pq"), ("theirs", "qp")):
        rows = f"{first}_0,1,2,cat\n{second}_0,4,5,cat"
        (tmp_path / name).write_text(f"segment_id,start,end,label\n{rows}")
    assert scores(tmp_path / "ours", tmp_path / "theirs")["event_f1"] == 0


def test_two_tracks_whose_codes_differ_are_not_taken_for_one_recording(tmp_path, refusal):
    for name in ("north", "south"):
        (tmp_path / name).write_text(f"item,start,end,label\n{name},1,2,cat")
    assert "`--ignore-column item`" in refusal(tmp_path / "north", tmp_path / "south")


def test_an_answer_serves_the_side_that_needs_it(tmp_path, scores, refusal):
    bare, found, two = (tmp_path / name for name in ("bare.txt", "found.txt", "two.csv"))
    bare.write_text("0\t1\n")
    found.write_text("0\t1\tcat\n4\t5\towl\n")
    two.write_text("start,end,who,what\n0,1,cat,purr\n")
    assert "`--class NAME`" in refusal(bare, found)
    for reference, answer in ((bare, "--class=cat"), (two, "--label-column=who")):
        result = scores(reference, found, answer)
        assert result["event_f1"] == 1 and result["per_class"]["owl"]["detected_events"] == 1
    assert "all rows have one" in refusal(found, found, "--class=cat")
    assert "no table has a column of that name" in refusal(found, found, "--label-column=woh")


def test_an_unread_estimate_does_not_count_as_missing_everything(reference, tmp_path, refusal):
    write_events({"x/b.wav": []}, tmp_path / "found/x/b.txt", "audacity")
    (tmp_path / "found/x/a.json").write_text("[]")
    assert "a.json: may hold detections" in refusal(reference, tmp_path / "found")


def test_the_user_says_when_a_detection_is_right(tmp_path, reference, scores):
    late = {"x/a.wav": [Event(0.1, 1.6, "cat"), Event(2.5, 3, "dog"), Event(8, 9, "dog")]}
    write_events(late, tmp_path / "late.tsv")
    expected = {"": 0, "--match onset": 1, "--match onset --collar 0,05": 0, "--match overlap": 2}
    for options, hits in expected.items():
        found = scores(reference, tmp_path / "late.tsv", *options.split())
        assert (found["event_precision"], found["event_recall"]) == (hits / 3, hits / 2)
    assert found["per_class"]["dog"]["event_precision"] == 0.5
