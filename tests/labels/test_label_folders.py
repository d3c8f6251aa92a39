import pytest

from sedflow.core.events import Event
from sedflow.labels.answers import Answers
from sedflow.labels.read import read_labels
from sedflow.labels.write import write_events

RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)"
BIRDNET = f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
TOAD = Event(2, 4, "toad")


def raven(headings, cells):
    return f"{RAVEN}\t{headings}\n1\tSpectrogram 1\t2\t4\t{cells}\n"


@pytest.mark.parametrize(
    "other",
    [raven("Annotation\tVoice", "faint\ttoad"), raven("Voice\tAnnotation", "toad\tfaint")],
)
def test_the_labels_are_one_column_in_every_file(save, tmp_path, other):
    save(raven("Annotation\tVoice", "\ttoad"), "a.txt")
    save(other, "b.txt")
    assert read_labels(tmp_path).problems
    labels = read_labels(tmp_path, answers=Answers(("Voice",))).checked()
    assert labels.events == {"a": [TOAD], "b": [TOAD]}
    assert labels.notes == [f"{tmp_path}: the labels are taken from 'Voice'."]


def test_files_with_different_label_columns_are_asked_about(save, tmp_path):
    save(raven("Species", "toad"), "a.txt")
    save(raven("Voice", "toad"), "b.txt")
    assert "`--label-column Species` or `--label-column Voice`" in read_labels(tmp_path).problems[0]
    assert read_labels(tmp_path, answers=Answers(("Species",))).problems
    both = read_labels(tmp_path, answers=Answers(("Species", "Voice"))).checked()
    assert both.events == {"a": [TOAD], "b": [TOAD]}


def test_a_users_table_is_joined_with_a_renamed_one_of_sedflows(save, tmp_path):
    save(raven("Voice", "toad"), "x/a.Table.1.selections.txt")
    found = Event(5, 6, "newt", 0.3)
    write_events({"x/a.wav": [found]}, tmp_path / "x/a.Table.2.selections.txt", "raven")
    assert read_labels(tmp_path).checked().events == {"x/a.wav": [found, TOAD]}


def test_all_that_birdnet_leaves_in_its_folder(save, tmp_path):
    row = "1\tS\t{}\t{}\t{}\tcode\t0.9\t/d/{}.wav\t2\n".format
    save(BIRDNET + row(2, 4, "toad", "a"), "a.BirdNET.selection.table.txt")
    save(BIRDNET + row(0, 3, "nocall", "b"), "b.BirdNET.selection.table.txt")
    save(BIRDNET + row(62, 64, "toad", "a"), "BirdNET_SelectionTable.txt")
    save("/d/a.wav\n/d/b.wav\n", "BirdNET_SelectionTable.list.txt")
    save("Segment length,Sample rate\n3.0,48000\n", "BirdNET_analysis_params.csv")
    save("Bufo bufo_Common Toad\n", "species_list.txt")
    labels = read_labels(tmp_path, detections=True).checked()
    assert labels.events == {"/d/a.wav": [TOAD._replace(confidence=0.9)], "/d/b.wav": []}
    assert labels.files.passed_over == ["BirdNET_analysis_params.csv", "species_list.txt"]


def test_a_header_alone_marks_its_recording_as_event_free(save, tmp_path):
    save("start,end,label,File\n2,4,toad,a.wav", "a.BirdNET.results.csv")
    save("start,end,label,File\n", "b.BirdNET.results.csv")
    assert read_labels(tmp_path).checked().events == {"a.wav": [TOAD], "b": []}


def test_one_stale_path_in_two_folders_is_two_recordings(save, tmp_path):
    for site in "xy":
        save(raven("Class\tBegin Path", "toad\tE:\\card\\a.wav"), f"{site}/a.txt")
    assert read_labels(tmp_path).checked().events == {"x/a.wav": [TOAD], "y/a.wav": [TOAD]}


def test_codes_and_serial_numbers_in_files_of_one_recording_name_none(save, tmp_path):
    save("rec_id,clip_file,start,end,label\nR7,c1.wav,2,4,toad\nR7,c2.wav,2,4,toad", "a.csv")
    save("rec_id,clip_file,start,end,label\nR8,c3.wav,2,4,toad", "b.csv")
    assert read_labels(tmp_path).checked().events == {"a": [TOAD] * 2, "b": [TOAD]}


def test_every_other_file_is_counted_and_leaves_no_recording_event_free(save, tmp_path):
    for name in ("a.txt", "a.TextGrid", "b.txt", "b.png", "c.xlsx", ".hidden.txt", "b.wav"):
        save("", name)
    labels = read_labels(tmp_path).checked()
    assert labels.events == {"b": []}
    assert sorted(labels.files.passed_over) == [".hidden.txt", "a.TextGrid", "b.png", "c.xlsx"]
    assert "Export the labels as CSV" in read_labels(tmp_path / "c.xlsx").problems[0]
