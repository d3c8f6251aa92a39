import pytest

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.labels import table
from sedflow.labels.read import read_filenames, read_labels, read_tags

HEADER = "filename\tonset\toffset\tevent_label\n"
ROWS = "a.wav\t0.5\t1.25\tdog\na.wav\t62\t63.5\tcar horn\n"
EVENTS = [Event(0.5, 1.25, "dog"), Event(62, 63.5, "car horn")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"


SAME_TABLE = {
    "tabs": HEADER + ROWS,
    "commas": (HEADER + ROWS).replace("\t", ","),
    "commas and spaces": (HEADER + ROWS).replace("\t", ", "),
    "bars": (HEADER + ROWS).replace("\t", "|"),
    "no header": ROWS,
    "no header, commas": ROWS.replace("\t", ","),
    "BOM and CRLF": "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
    "BOM, no header": "\ufeff" + ROWS,
    "CR": (HEADER + ROWS).replace("\n", "\r"),
    "decimal commas": "a.wav;0,5;1,25;dog\na.wav;62;63,5;car horn",
    "quoted": '"a.wav","0,5","1,25","dog"\n"a.wav","62","63,5","car horn"',
    "spaces": 'a.wav  0.5 1.25 dog\na.wav 62 63.5 "car horn"\n',
    "title": 'Site 3, 5" mic\nExported:\t2024\n\n' + HEADER + ROWS,
    "title, no header": "Site 3\n" + ROWS,
    "empty rows": HEADER + "\n\t\t\t\n" + ROWS + " \n# checked\n",
    "joined": HEADER + ROWS.replace("dog\n", "dog\n" + HEADER),
    "synonyms": "Class,END (s),Start_Time,File\ndog,1.25,0.5,a.wav\ncar horn,63.5,62,a.wav",
    "pandas index": ",file,start,end,label\n0,a.wav,0.5,1.25,dog\n1,a.wav,62,63.5,car horn",
    "duration": "file,start,duration,label\na.wav,0.5,0.75,dog\na.wav,62,1.5,car horn",
    "clock": HEADER + "a.wav\t0:00.5\t0:01.25\tdog\na.wav\t1:02\t0:01:03.5\tcar horn",
    "remark on two lines": HEADER.replace("\n", "\tnotes\n")
    + ROWS.replace("dog", 'dog\t"far\naway"'),
    "ditto marks": HEADER.replace("\n", "\tnotes\n") + ROWS.replace("\n", '\t"\n'),
    "five columns": ROWS.replace(".wav", ".wav\tstreet"),
    "seven columns": ROWS.replace(".wav", ".wav\tstreet").replace("\n", "\tmixture\ta\n"),
}


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_alike_however_it_was_saved(save, text, suffix):
    assert read_labels(save(text, "t" + suffix)).checked().events == {"a.wav": EVENTS}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "b.wav\t\t\t\n" + ROWS,
        HEADER + ROWS + "b.wav\tNA\tNA\tNA\n",
        "b.wav\n" + ROWS,
        "b.wav\tstreet\n" + ROWS.replace(".wav", ".wav\tstreet"),
    ],
)
def test_a_row_may_name_a_recording_without_events(save, text):
    assert read_labels(save(text)).checked().events == {"a.wav": EVENTS, "b.wav": []}


def test_a_table_may_hold_no_event_at_all(save):
    assert read_labels(save("a.wav\nb.wav\n")).checked().events == {"a.wav": [], "b.wav": []}
    assert read_labels(save(HEADER)).checked().events == {}


def test_odd_labels_stay_text_and_the_rest_are_named(save):
    labels = ["1", "01", "NA", "None", "", "Dog "]
    path = save(HEADER + "".join(f"7\t0\t1\t{label}\n" for label in labels))
    found = read_labels(path)
    assert [event.label for event in found.events["7"]] == ["1", "01", "NA", "None", "Dog"]
    assert found.origins["7"] == [f"{path}:{line}" for line in (2, 3, 4, 5, 7)]
    assert [each.partition(". ")[0] for each in found.problems] == [f"{path}:6: the label is empty"]
    assert found.notes == [f"{path}:7: the label 'Dog ' is read as 'Dog'."]


def test_every_bad_row_is_named_in_one_pass(save):
    bad = {
        "a.wav\t2\t1\tdog": "before it starts",
        "a.wav\t-1\t1\tdog": "between 0 and",
        "a.wav\t0\t1e12\tdog": "between 0 and",
        "a.wav\tnan\t1\tdog": "not a time",
        "a.wav\t\t\tdog": "not a time",
        "\t0\t1\tdog": "filename is empty",
        "a.wav\t0\t1\tdog\tcat": "5 cells for 4 columns",
        "a.wav\t999.5\t1,001\tdog": "Write 1.001 or 1001",
    }
    path = save(HEADER + "\n".join(bad) + "\n" + ROWS)
    labels = read_labels(path)
    assert labels.events == {"a.wav": EVENTS}
    for line, (problem, cause) in enumerate(zip(labels.problems, bad.values(), strict=True), 2):
        assert problem.startswith(f"{path}:{line}: ") and cause in problem
    with pytest.raises(UserError, match="5 cells"):
        labels.checked()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file\tstart (ms)\tend (ms)\tlabel\n" + ROWS, r":1: .*in seconds"),
        ("a.wav\t0.x\t1\tdog\n" + ROWS, ":1: onset is '0.x'"),
        ("a.wav,0,5,1,25,dog\n", ":1: cannot tell the columns"),
        ('file,start,end,label\na.wav,0,1,"dog\na.wav,1,2,cat\n', ":2: a quoted cell"),
        ("file,start,end\na.wav,0,1\n", "no column holds labels"),
        ("start,end,who,what\n0,1,me,dog\n", "'who' or 'what'"),
        ((HEADER + "é.wav").encode("cp1252"), ":2: not UTF-8"),
        (ROWS.encode("utf-16"), "not UTF-8"),
        (ROWS.encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(save, text, cause):
    with pytest.raises(UserError, match=f"labels.txt.*{cause}"):
        read_labels(save(text)).checked()


def test_folds_and_groups(save):
    text = "file,start,end,label,Fold,Site\na.wav,0,1,dog,01,pond\nb.wav,,,,2,wood\n"
    labels = read_labels(save(text), group_column="site").checked()
    assert labels.folds == {"a.wav": "01", "b.wav": "2"}
    assert labels.groups == {"a.wav": "pond", "b.wav": "wood"}
    assert read_labels(save(text)).checked().groups == {}
    assert read_labels(save(text.replace("Site", "group"))).groups == labels.groups
    assert "no column is called 'cow'" in read_labels(save(text), "cow").problems[0]
    assert "fold '2' here and in '01'" in read_labels(save(text + "a.wav,1,2,dog,2")).problems[0]


def test_audacity_frequency_rows_and_point_labels(save):
    path = save('0.5\t1.25\t"far" dog\n\\\t100.0\t900.0\n2.0\t2.0\t5\n', "a.txt")
    expected = [Event(0.5, 1.25, '"far" dog'), Event(2, 2, "5")]
    assert read_labels(path).checked().events == {"a": expected}


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Annotation", "owl"),
        ("Species", "owl"),
        ("Who sings", "owl"),
        (
            "Delta Time (s)\tAvg Power Density (dB FS/Hz)\tAnnotation\tWho\tNotes",
            "1\t-70\t\towl\tx",
        ),
    ],
)
def test_raven_label_columns_and_duplicate_views(save, headings, cells):
    views = ("Waveform 1", "Spectrogram 1")
    rows = [f"{n}\t{view}\t1\t1.0\t2.0\t0\t900\t{cells}" for n in (1, 2) for view in views]
    path = save("\n".join([f"{RAVEN}\t{headings}", *rows]), "rec.Table.1.selections.txt")
    assert read_labels(path).checked().events == {"rec": [Event(1, 2, "owl")] * 2}


def test_raven_table_over_several_files(save):
    text = (
        f"{RAVEN}\tBegin File\tEnd File\tFile Offset (s)\tSpecies\n"
        "1\tS\t1\t1.0\t2.0\t0\t9\ta.wav\ta.wav\t1.0\towl\n"
        "2\tS\t1\t63.1\t63.4\t0\t9\tb.wav\tb.wav\t3.1\towl\n"
    )
    expected = {"a.wav": [Event(1, 2, "owl")], "b.wav": [Event(3.1, 3.4, "owl")]}
    assert read_labels(save(text)).checked().events == expected
    without_offsets = read_labels(save(text.replace("File Offset", "Peak Time")))
    assert "Add the measurement `File Offset (s)`" in without_offsets.problems[0]
    across = read_labels(save(text.replace("a.wav\ta.wav", "a.wav\tb.wav")))
    assert ":2: the selection runs into the next file" in across.problems[0]


def test_a_folder_with_a_file_per_recording(save, tmp_path):
    raven = f"{RAVEN}\tBegin File\tSpecies\n1\tS\t1\t0\t1\t0\t9\ta.wav\towl\n"
    save(raven, "x/a.Table.1.selections.txt")
    save(raven, "x/a.Table.2.selections.txt")
    save(raven, "y/a.selections.txt")
    save("0,1,owl", "site.1.WAV.CSV")
    save("", "quiet.txt")
    for other in ("._quiet.txt", ".old/b.txt", "quiet.wav", "README.txt", "CONFIG.TXT"):
        save(b"\xff\0", other)
    owl = [Event(0, 1, "owl")]
    expected = {"x/a.wav": owl * 2, "y/a.wav": owl, "site.1.WAV": owl, "quiet": []}
    assert read_labels(tmp_path).checked().events == expected


def test_two_files_for_one_recording_are_not_mixed(save, tmp_path):
    save("0\t1\towl", "a.csv")
    save("0\t1\towl", "a.txt")
    assert "a.csv labels a too" in read_labels(tmp_path).problems[0]


def test_missing_and_empty_places(tmp_path):
    assert "No such file" in read_labels(tmp_path / "gone.tsv").problems[0]
    assert "holds no label files" in read_labels(tmp_path).problems[0]


def test_limits(save, tmp_path):
    assert "lines at most" in read_labels(save("\n" * (table.MAX_LINES + 1))).problems[0]
    assert (
        ":2: a line may be"
        in read_labels(save(HEADER + "\t" * (table.MAX_LINE_LENGTH + 1))).problems[0]
    )
    path = save("")
    with path.open("wb") as file:
        file.truncate(table.MAX_BYTES + 1)
    for place in (path, tmp_path):
        assert "bytes at most" in read_labels(place).problems[0]


def test_a_long_list_of_problems_is_cut_short(save):
    with pytest.raises(UserError, match=r"and 5 more\.$"):
        read_labels(save("1\t0\tdog\n" * 25)).checked()


@pytest.mark.parametrize(
    "text",
    [
        "filename\tevent_labels\na.wav\tDog,01\nb.wav\t\n",
        'File,Tags\na.wav,"Dog, 01"\nb.wav,\n',
        "a.wav,Dog,01\nb.wav\n",
        "b.wav\na.wav,Dog,01\n",
        "file;label\na.wav;Dog\nb.wav\na.wav;01\n",
    ],
)
def test_tags(save, text):
    assert read_tags(save(text)).checked().tags == {"a.wav": ["01", "Dog"], "b.wav": []}


def test_a_skipped_line_of_a_table_without_a_header_is_told(save):
    assert ":1: 'a\\tDog' is skipped" in read_tags(save("a\tDog\nb.wav\tCat\n")).notes[0]
    assert ":1: 'Pond' is skipped" in read_labels(save("Pond\n0\t1\tfrog\n")).notes[0]


@pytest.mark.parametrize("text", ["", "filename\na.wav\n", "filename,tags\na.wav,\n"])
def test_a_table_without_any_tag_is_refused(save, text):
    assert "holds no tags" in read_tags(save(text)).problems[0]


def test_units_beside_times_and_folds_with_a_decimal_point(save):
    text = "file,start,end,label,fold\na.wav,1.5 s,2s,dog,1.0\na.wav,3,4,dog,1\nb.wav,,,,10\n"
    labels = read_labels(save(text)).checked()
    assert labels.events["a.wav"][0] == Event(1.5, 2, "dog")
    assert labels.folds == {"a.wav": "1", "b.wav": "10"}


def test_tags_have_groups_and_problems(save):
    tags = read_tags(save("file,tags,site\na.wav,Dog,pond\n,Cat,pond\nb.wav,Cat,Dog,pond"), "site")
    assert tags.groups == {"a.wav": "pond"}
    assert [problem.split(":")[1] for problem in tags.problems] == ["3", "4"]


@pytest.mark.parametrize(
    "text", ["filename\nb, c.wav\na.wav\n", "b, c.wav\thome\r\na.wav\thome\r\nb, c.wav\thome\r\n"]
)
def test_filenames(save, text):
    assert read_filenames(save(text)) == ["b, c.wav", "a.wav"]


def test_the_real_desed_tables(shared_data):
    events = read_labels(shared_data / "desed/validation.tsv").checked().events
    assert (len(events), sum(map(len, events.values()))) == (1168, 4251 - 15)
    assert sum(not each for each in events.values()) == 15
    assert len(read_tags(shared_data / "desed/weak.tsv").checked().tags) == 1578
    assert len(read_filenames(shared_data / "desed/unlabel_in_domain.tsv")) == 14412


def test_detections_beside_labels_never_pass_for_labels(save, tmp_path):
    save("0\t1\tdog", "a.txt")
    save("2\t3\towl", "a.sedflow.txt")
    save("", "b.sedflow.txt")
    labels = read_labels(tmp_path).checked()
    assert labels.events == {"a": [Event(0, 1, "dog")]}
    assert "skipped 2 file(s) of sedflow's detections" in labels.notes[0]
    assert read_labels(tmp_path, detections=True).events == {"a": [Event(2, 3, "owl")], "b": []}
