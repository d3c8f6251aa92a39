import pandas as pd
import pytest

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.io.tsv import format_tsv
from sedflow.labels.read import read_labels
from sedflow.labels.write import output_files, write_events

ODD = '<b>=cmd|"é"'
TABLE = {"x/a.wav": [Event(0.5, 1.25, ODD, 0.75)], "y/a.wav": []}


def test_dcase_as_pandas_reads_it(tmp_path):
    write_events(TABLE, tmp_path / "out.tsv")
    frame = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert list(frame) == ["filename", "onset", "offset", "event_label", "confidence"]
    assert list(frame.iloc[0]) == ["x/a.wav", 0.5, 1.25, ODD, 0.75]
    assert list(frame.iloc[1].dropna()) == ["y/a.wav"]


def test_raven_has_the_columns_that_it_needs_to_open_a_table(tmp_path):
    write_events(TABLE, tmp_path, "raven", high_hz=11025)
    frame = pd.read_csv(tmp_path / "x/a.sedflow.selections.txt", sep="\t")
    assert frame.iloc[0].to_dict() == {
        "Selection": 1,
        "View": "Spectrogram 1",
        "Channel": 1,
        "Begin Time (s)": 0.5,
        "End Time (s)": 1.25,
        "Low Freq (Hz)": 0,
        "High Freq (Hz)": 11025,
        "Begin File": "a.wav",
        "Annotation": ODD,
        "Confidence": 0.75,
        "Begin Path": "x/a.wav",
        "File Offset (s)": 0.5,
    }


def test_one_recording_goes_to_the_named_file(tmp_path):
    table = {"a.wav": TABLE["x/a.wav"]}
    write_events(table, tmp_path / "track.txt", "audacity")
    expected = f"0.500000\t1.250000\t{ODD}\n"
    assert (tmp_path / "track.txt").read_text("utf-8") == expected


def test_no_file_replaces_another_or_a_users_labels(tmp_path):
    (tmp_path / "b.txt").write_text("mine")
    write_events({"a.wav": [], "a.flac": [], "b.wav": []}, tmp_path, "audacity")
    names = {file.name for file in tmp_path.iterdir()}
    assert names == {"a.wav.sedflow.txt", "a.flac.sedflow.txt", "b.sedflow.txt", "b.txt"}
    assert (tmp_path / "b.txt").read_text() == "mine"


def test_destinations_that_cannot_work(tmp_path):
    with pytest.raises(UserError, match="Name a folder"):
        output_files(list(TABLE), None, "audacity")
    with pytest.raises(UserError, match="is a folder"):
        write_events(TABLE, tmp_path, "dcase")
    with pytest.raises(UserError, match="outside"):
        write_events({"../a.wav": []}, tmp_path / "out", "raven")


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0.wav"])
def test_a_formula_stays_text(tmp_path, text):
    table = {text: [Event(0, 1, text)]}
    write_events(table, tmp_path / "out.tsv")
    cells = (tmp_path / "out.tsv").read_text().splitlines()[1].split("\t")
    assert cells[0] == cells[3] == "'" + text
    assert read_labels(tmp_path / "out.tsv").checked().events == table


def test_numbers_and_clip_names_are_left_for_other_programs():
    rows = [[-0.5, "-0.25", "-0H7_4_14.wav", None]]
    assert format_tsv("abcd", rows) == "a\tb\tc\td\n-0.5\t-0.25\t-0H7_4_14.wav\t\n"


def test_nothing_but_the_events_is_written(tmp_path):
    write_events(TABLE, tmp_path / "out.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["out.tsv"]


def test_two_recordings_never_share_a_file(tmp_path):
    with pytest.raises(UserError, match=r"would share a\.wav\.sedflow\.txt"):
        write_events({"a.wav": [], "a.flac": [], "a.wav.mp3": []}, tmp_path, "audacity")
