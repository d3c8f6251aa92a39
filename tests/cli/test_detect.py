import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from support.detectors import assert_events, write_detector, write_tones

from sedflow.cli import detect as command
from sedflow.cli import main
from sedflow.labels.read import read_labels

SCENES = {"x/a.wav": [(0.2, 0.6, "low")], "y/a.WAV": [(0.5, 1, "high")], "quiet.flac": []}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_detector(Path("detector"))
    for name, events in SCENES.items():
        write_tones(Path("audio", name), events, 1)


@pytest.fixture
def detect(capsys):
    def run(*words, status=0):
        assert main(["detect", "detector", *words]) == status
        return capsys.readouterr()

    return run


def read(path):
    return read_labels(Path(path)).checked().events


def test_recordings_are_named_below_their_folder_or_by_their_name(detect):
    write_tones(Path("other/b.wav"), [(0, 1, "low")], 1)
    screen = detect("audio", "other/b.wav", "./other/../other/b.wav", "-o", "out/events.tsv")
    found = read("out/events.tsv")
    assert set(found) == {*SCENES, "b.wav"}
    for name, events in SCENES.items():
        assert_events(found[name], events)
    assert "100%" in screen.err
    assert "3 events in 4 recordings" in screen.err


def test_standard_output_holds_only_the_table_whatever_the_cores(detect):
    detect("audio", "-o", "events.tsv")
    for words in (["--cores", "1"], ["--cores", "5", "-o", "-"]):
        assert detect("audio", "--quiet", *words) == (Path("events.tsv").read_text(), "")


@pytest.mark.parametrize(
    ("format", "suffix"), [("raven", ".sedflow.selections.txt"), ("audacity", ".sedflow.txt")]
)
def test_raven_and_audacity_get_a_file_for_each_recording(detect, format, suffix):
    own = Path("audio/x/a.txt")
    own.write_text("my labels")
    detect("audio", "--format", format, "-o", "audio")
    detect("audio/y/a.WAV", "--format", format, "-o", "one.txt")
    for path, name in ((f"audio/x/a{suffix}", "x/a.wav"), ("one.txt", "y/a.WAV")):
        (events,) = read(path).values()
        assert_events(events, SCENES[name])
    assert own.read_text() == "my labels"


def test_the_threshold_trades_precision_for_recall(detect):
    write_tones(Path("a.wav"), [(0, 1, "low", 0.05), (2, 3, "low", 0.1), (4, 5, "low", 0.4)], 5)
    thresholds = (["--threshold", "0.2"], [], ["--threshold", "0.9"])
    assert [detect("a.wav", *words).out.count("low") for words in thresholds] == [3, 2, 1]


@pytest.mark.parametrize(("words", "folder"), [([], "out/scores"), (["kept"], "kept")])
def test_saved_scores_explain_the_events(detect, words, folder):
    write_tones(Path("audio/long.wav"), [(9, 13, "high")], 15)
    detect("audio", "-o", "out/events.tsv", "--save-scores", *words)
    table = pd.read_csv(f"{folder}/long.wav.scores.tsv", sep="\t")
    assert list(table) == ["onset", "offset", "high", "low"]
    assert (table.onset[0], table.offset.iloc[-1]) == (0, 15)
    np.testing.assert_array_equal(table.onset[1:], table.offset[:-1])
    active = table[table.high > 0.5]
    event = pd.read_csv("out/events.tsv", sep="\t").iloc[0]
    assert (event.onset, event.offset) == (active.onset.min(), active.offset.max())
    assert event.confidence == pytest.approx(active.high.mean(), abs=1e-4)


@pytest.mark.parametrize("cores", ["1", "2"])
def test_bad_files_are_all_named_and_the_rest_finished(detect, cores):
    good = Path("audio/x/a.wav").read_bytes()
    bad = {"0.wav": b"", "head.wav": good[:44], "cut.wav": good[:30], "text.wav": b"<p>" * 99}
    for name, data in (bad | {f"good{n}.wav": good for n in range(20)}).items():
        Path("audio", name).write_bytes(data)
    soundfile.write("audio/nan.wav", np.append(np.zeros(999_999), np.nan), 16000, "FLOAT")
    Path("audio/link.wav").symlink_to("nowhere")
    os.mkfifo("audio/pipe.wav")

    words = ["audio", "absent.wav", "-o", "events.tsv", "--save-scores", "--cores", cores]
    screen = detect(*words, status=1).err
    for name in (*bad, "nan.wav", "link.wav", "pipe.wav", "absent.wav"):
        assert screen.count(name) == 1
    assert "8 of 31 files" in screen
    assert len(read("events.tsv")) == len(list(Path("scores").rglob("*.tsv"))) == 23


def test_earlier_results_stay_if_nothing_can_be_read(detect):
    detect("audio", "-o", "events.tsv")
    assert "absent.wav" in detect("absent.wav", "-o", "events.tsv", status=1).err
    assert set(read("events.tsv")) == set(SCENES)


def test_a_recording_whose_header_is_wrong_is_read_whole_with_a_note(detect, caplog):
    write_tones(Path("battery.wav"), [(8, 9, "low")], 10)
    data = Path("battery.wav").read_bytes()
    size = data.index(b"data") + 4
    Path("battery.wav").write_bytes(data[:size] + bytes(4) + data[size + 4 :])
    screen = detect("battery.wav", "-qo", "events.tsv").err + caplog.text
    assert screen.count("Note: battery.wav holds 10.000 s of audio") == 1
    assert_events(read("events.tsv")["battery.wav"], [(8, 9, "low")])


def test_files_that_are_not_audio_are_counted_and_the_unexpected_ones_named(detect):
    for name in ("x/a.txt", "x/._a.wav", "x/a.wac", "REC7"):
        Path("audio", name).write_text("mine")
    detect("audio", "--format", "raven", "-o", "audio")
    line = "not audio (10): audio/REC7; audio/x/a.wac; 8 hidden, or labels and results beside"
    assert line in detect("audio", "-q").err


def test_an_untouched_output_is_replaced_even_after_a_move(detect):
    detect("audio", "-o", "out/events.tsv", "--save-scores")
    Path("out").rename("moved")
    write_tones(Path("audio/x/a.wav"), [], 2)
    assert detect("audio", "-qo", "moved/events.tsv", "--save-scores").err == ""
    assert read("moved/events.tsv")["x/a.wav"] == []
    assert pd.read_csv("moved/scores/x/a.wav.scores.tsv", sep="\t").offset.max() == 2


def test_an_edited_table_is_refused_before_any_work(detect):
    detect("audio", "-o", "events.tsv")
    edited = Path("events.tsv").read_text().replace("low", "owl")
    Path("events.tsv").write_text(edited)
    screen = detect("audio", "-o", "events.tsv", status=1).err
    assert "events.tsv is kept" in screen
    assert "%|" not in screen
    assert Path("events.tsv").read_text() == edited


@pytest.mark.parametrize("correction", ["0.1\t0.7\tlow\n", ""])
@pytest.mark.parametrize(
    "name", ["x/a.sedflow.txt", "x/a.sedflow.selections.txt", "x/a.wav.scores.tsv"]
)
def test_a_correction_is_kept_and_the_new_results_go_beside_it(detect, name, correction):
    format = "raven" if "selections" in name else "audacity"
    words = ["audio", "--format", format, "-qo", "out", "--save-scores", "out/../out"]
    detect(*words)
    corrected = Path("out", name)
    original = corrected.read_text()
    corrected.write_text(correction)
    write_tones(Path("audio/y/a.WAV"), [], 1)
    assert f"{name}: the new results are in {corrected.name}.new" in detect(*words).err
    assert (corrected.read_text(), Path(f"{corrected}.new").read_text()) == (correction, original)
    assert "high\t" not in next(Path("out/y").glob("*.txt")).read_text().replace("\n", "\t")


def test_an_edit_made_during_the_run_survives_and_so_does_the_run(detect, monkeypatch):
    def edit_meanwhile(*arguments, real=command.detect_all):
        Path("events.tsv").write_text("mine")
        return real(*arguments)

    monkeypatch.setattr(command, "detect_all", edit_meanwhile)
    assert "events.tsv.new" in detect("audio", "-o", "events.tsv").err
    assert Path("events.tsv").read_text() == "mine"
    assert Path("events.tsv.new").read_text() == detect("audio").out


@pytest.mark.parametrize("format", ["dcase", "audacity"])
def test_an_empty_file_is_filled_through_a_link(detect, format):
    Path("tmp").touch()
    Path("link").symlink_to("tmp")
    for recording in ("audio/x/a.wav", "audio/y/a.WAV"):
        detect(recording, "--format", format, "-o", "link")
        assert Path("tmp").read_text() == detect(recording, "--format", format).out


def test_a_read_only_subfolder_is_refused_before_any_work(detect, monkeypatch):
    monkeypatch.setattr(
        os, "access", lambda path, mode: path.name != "y"
    )  # root may write anywhere
    screen = detect("audio", "--format", "raven", "-o", "audio", status=1).err
    assert "y is not a writable folder" in screen
    assert "%|" not in screen


def test_a_name_that_is_not_utf8_costs_no_result(detect):
    Path("audio/x/a.wav").rename(os.fsdecode(b"audio/caf\xe9.wav"))
    detect("audio", "-o", "events.tsv")
    assert "caf\\xe9.wav\t" in Path("events.tsv").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("audio -o audio/x/a.wav", "name of a recording"),
        ("audio -o link.tsv", "name of a recording"),
        ("audio -o detector/detector.json", "detector's folder"),
        ("audio --save-scores detector", "detector's folder"),
        ("audio -o notes.txt", "notes.txt is kept"),
        ("audio/x/a.wav --format audacity -o notes.txt", "notes.txt is kept"),
        ("audio -o audio", "is a folder"),
        ("audio -o notes.txt/events.tsv", "cannot be written"),
        ("audio -o pipe", "not a file or a folder"),
        ("audio --save-scores notes.txt", "cannot hold the scores"),
        ("audio --format audacity", "Name a folder with -o"),
        ("audio --threshold 50", "from 0 to 1"),
        ("audio --threshold nan", "from 0 to 1"),
        ("audio --cores 0", "at least 1"),
        ("audio/y/a.WAV audio/x other", "both be called a.wav"),
        ("detector", "no audio files"),
    ],
)
def test_a_mistake_is_refused_before_any_work(detect, words, cause):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    write_tones(Path("other/a.wav"), [], 0.1)
    Path("link.tsv").symlink_to("audio/x/a.wav")
    Path("notes.txt").write_text("mine")
    os.mkfifo("pipe")
    before = contents()
    screen = detect(*words.split(), status=1).err
    assert cause in screen
    assert "%|" not in screen
    assert contents() == before


def test_no_slow_library_is_imported():
    program = "import sys, sedflow.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    words = ["detect", "detector", "audio", "-o", "events.tsv"]
    imported = set(
        subprocess.check_output([sys.executable, "-c", program, *words]).decode().split()
    )
    assert "onnxruntime" in imported
    assert not imported & {"tensorflow", "keras", "snakemake", "pandas", "scipy", "numba", "onnx"}


def test_ctrl_c_ends_a_run_and_leaves_no_partial_file():
    write_tones(Path("long.wav"), [], 60)
    Path("audio/0.wav").touch()  # its message shows that the work has begun
    for number in range(500):
        Path(f"audio/{number + 1}.wav").symlink_to("../long.wav")
    sedflow = Path(sys.executable).with_name("sedflow")
    words = ["detect", "detector", "audio", "-qo", "events.tsv", "--save-scores", "--cores=2"]
    with subprocess.Popen(
        [sedflow, *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job's is off
    ) as process:
        assert "0.wav is empty" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not [*Path().glob("events.tsv"), *Path().rglob(".partial-*")]
    assert len(list(Path().glob("scores/*"))) < 400


def test_a_threshold_can_be_given_for_one_class(detect):
    detect("audio", "-o", "a.tsv", "--threshold", "low=1")
    detect("audio", "-o", "b.tsv", "--threshold", "1", "--threshold", "high=0,5")
    assert read("a.tsv") == read("b.tsv")
    assert [event.label for events in read("a.tsv").values() for event in events] == ["high"]
    assert "'high', 'low'" in detect("audio", "--threshold", "owl=0.5", status=1).err


def test_events_get_a_clock_time_where_a_recording_has_a_start(detect):
    write_tones(Path("audio/20261231_235959.WAV"), [(1.5, 2, "low")], 2)
    assert "No clock time for 3 of 4" in detect("audio", "-o", "a.tsv", "--timezone", "UTC+2").err
    rows = pd.read_csv("a.tsv", sep="\t")
    assert rows.columns[-1] == "time"
    (time,) = map(pd.Timestamp, rows.time.dropna())
    assert abs(time - pd.Timestamp("2026-12-31T22:00:00.5Z")).total_seconds() < 0.03
    assert sum(map(len, read("a.tsv").values())) == 3


def test_one_raven_table_covers_a_folder_and_opens_its_sound(detect):
    write_tones(Path("audio/z.wav"), [(0.4, 0.8, "low")], 1, rate=8000)
    detect("audio", "--format", "raven", "-o", "all.txt")
    rows = pd.read_csv("all.txt", sep="\t")
    paths = [str(Path("audio", name).absolute()) for name in ("x/a.wav", "y/a.WAV", "z.wav")]
    assert rows["Begin Path"].tolist() == paths
    assert rows["High Freq (Hz)"].tolist() == [8000, 8000, 4000]
    assert rows["File Offset (s)"].tolist() == pytest.approx([0.2, 0.5, 0.4], abs=0.021)
    assert (rows["Begin Time (s)"] - rows["File Offset (s)"]).round(5).tolist() == [0, 1, 2]
    assert_events(read("all.txt")[paths[2]], [(0.4, 0.8, "low")])
