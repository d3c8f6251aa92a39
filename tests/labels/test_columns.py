"""Which column is what, in tables shaped as other tools and people write them."""

import argparse
import re
import shlex

import pytest

from sedflow.cli.label_options import add_label_arguments, given_answers
from sedflow.labels.answers import Answers
from sedflow.labels.read import read_labels, read_tags

RAVEN = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)"
BOX, NEXT_BOX = "1|Spectrogram 1|1|2.5|4|90|700", "2|Spectrogram 1|1|6|7|90|700"
DCASE = "filename,onset,offset,event_label"
TOAD, NEWT = (2.5, 4, "toad"), (6, 7, "newt")
ALONE, NAMED = {"marsh": [TOAD]}, {"m.wav": [TOAD]}
BOTH = {"marsh": [TOAD, NEWT]}


def answers(options):
    parser = argparse.ArgumentParser()
    add_label_arguments(parser)
    return given_answers(parser.parse_args(shlex.split(options)))


def spans(table):
    return {name: [event[:3] for event in events] for name, events in table.items()}


@pytest.fixture
def read(save):
    """A bar in the text stands for a tab."""

    def read(text, options="", **more):
        path = save(text.replace("|", "\t"), "marsh.txt")
        return read_labels(path, answers=answers(options), **more)

    return read


READ = {
    "BirdNET, CSV": (
        "Start (s),End (s),Scientific name,Common name,Confidence,File\n2.5,4,Bufo,toad,0.8,m.wav",
        NAMED,
    ),
    "BirdNET, R": (
        "filepath,start,end,scientific_name,common_name,confidence,lat,lon,week,overlap,"
        "sensitivity,min_conf,species_list,model\n"
        "m.wav,2.5,4,Bufo,toad,0.8,-1,-1,-1,0.0,1.0,0.1,None,V2.4.tflite",
        NAMED,
    ),
    "BirdNET, Kaleidoscope": (
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence,lat,lon,week,"
        "overlap,sensitivity\n/d,east,m.wav,2.5,1.5,Bufo,toad,0.8,-1,-1,-1,0.0,1.0",
        {"east/m.wav": [TOAD]},
    ),
    "BirdNET, a recording without detections": (
        f"{RAVEN}|Common Name|Species Code|Confidence|Begin Path|File Offset (s)\n"
        "1|Spectrogram 1|1|0|3|0|9|nocall|nocall|1.0|/d/m.wav|0",
        {"/d/m.wav": []},
    ),
    "Kaleidoscope, id.csv": (
        "INDIR,OUTDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,OUT FILE FS,DATE,TIME,AUTO ID*,PULSES,"
        "ALTERNATE 1,MANUAL ID\n"
        "D:\\in,D:\\out,,m.wav,0,2.5,1.5,m_0_1.wav,2024-05-01,21:00:02,newt,9,frog,toad\n"
        "D:\\in,D:\\out,,n.wav,0,0,5,n_0_1.wav,2024-05-01,21:10:00,NoID,2,,Noise",
        NAMED | {"n.wav": []},
    ),
    "Kaleidoscope, cluster.csv": (
        "FOLDER,IN FILE*,OFFSET,DURATION,Fmin,TOP1MATCH*,TOP1DIST,TOP2MATCH,MANUAL ID\n"
        "east,m.wav,2.5,1.5,90,cluster01,0.3,cluster02,toad\nwest,m.wav,6,1,90,cluster01,0.2,,newt",
        {"east/m.wav": [TOAD], "west/m.wav": [NEWT]},
    ),
    "DAS": ("name,start_seconds,stop_seconds,channel\ntoad,2.5,4,-1\nnewt,nan,nan,-1", ALONE),
    "ELAN, a column for each tier": (
        "Begin Time - hh:mm:ss.ms|End Time - hh:mm:ss.ms|Duration - hh:mm:ss.ms|pond\n"
        "00:00:02.500|00:00:04.000|00:00:01.500|toad",
        ALONE,
    ),
    "ELAN, milliseconds": ("Begin Time - msec|End Time - msec|pond\n2500|4000|toad", ALONE),
    "ELAN, no header": (
        '"#file:///d/marsh.wav -- offset: 0, duration: 00:00:09.000 / 9.0 / 9000"\n\n'
        "pond||00:00:02.500|2.5|00:00:04.000|4.0|00:00:01.500|1.5|toad\n"
        "bank||00:00:06.000|6.0|00:00:07.000|7.0|00:00:01.000|1.0|newt",
        BOTH,
    ),
    "ELAN, seconds only": ("pond||2.5|4|toad", ALONE),
    "ELAN, with a participant": ("pond|A|2.5|4|1.5|toad", ALONE),
    "ELAN, without that column": ("pond|2.5|4|1.5|toad", ALONE),
    "ELAN, several files": ("pond||2.5|4|1.5|toad|m.eaf|/d/m.eaf", {"m": [TOAD]}),
    "few-shot": (
        "Audiofilename,Starttime,Endtime,toad,newt\nm.wav,2.5,4,POS,NEG\nm.wav,6,7,UNK,POS",
        {"m.wav": [TOAD, NEWT]},
    ),
    "AudioSet": (
        "segment_id|start_time_seconds|end_time_seconds|label|present\n"
        "x_30000|2.5|4|/m/09ld4|PRESENT\ny_0|6|7|/m/09ld4|NOT_PRESENT",
        {"x_30000": [(2.5, 4, "/m/09ld4")], "y_0": []},
    ),
    "Sonic Visualiser": ("TIME,VALUE,DURATION,LABEL\n2.5,0,1.5,toad", ALONE),
    "crowsetta": (
        "label,onset_s,offset_s,notated_path,annot_path,sequence,annotation\n"
        "toad,2.5,4,m.wav,m.not.mat,0,0\nnewt,6,7,n.wav,n.not.mat,0,1",
        NAMED | {"n.wav": [NEWT]},
    ),
    "BORIS": (
        "Observation id,Observation date,Source,Start time,Subject,Behavior,Behavior type,"
        "Start (s),Stop (s),Duration (s),Media file name,Comment start\n"
        "o1,2024-05-01 06:00:00,player #1:m.wav,06:00:00,No focal subject,"
        "toad,STATE,2.5,4,1.5,m.wav,",
        NAMED,
    ),
    "warbleR": ("sound.files,selec,start,end,who\nm.wav,1,2.5,4,toad", NAMED),
    "videos": (
        "annotation_id,video_id,start_timestamp,stop_timestamp,description,class,class_id\n"
        "v7_0,v7,00:00:02.500,00:00:04.000,a croak,toad,3",
        {"v7": [TOAD]},
    ),
    "audio under any heading": ("Datei;start;end;label\nm.wav;2,5;4;toad", NAMED),
    "a folder and a file": ("path,file,start,end,label\ne,m.wav,2.5,4,toad", {"e/m.wav": [TOAD]}),
    "Raven, measurements": (
        f"{RAVEN}|Q3 Time Rel.|Inflections|Peak Freq Contour (Hz)|Begin Date|Voice\n"
        f"{BOX}|0.7|2|{';'.join(['431.5'] * 30000)}|2024/5/1|toad",
        ALONE,
    ),
    "a sex that is unknown": (f"{RAVEN}|Voice|Sex\n{BOX}|toad|unk", ALONE),
    "verified labels, and none": (
        f"{DCASE},verified\nm.wav,2.5,4,toad,y\nq.wav",
        NAMED | {"q.wav": []},
    ),
    "a label repeated": (f"{RAVEN}|Annotation|Species\n{BOX}|toad|toad", ALONE),
    "a header as a comment": ("# onset|offset|label\n2.5|4|toad", ALONE),
    "a comment like a header": ("# start and end were checked\n2.5|4|toad", ALONE),
    "a row as a comment": ("m.wav|2.5|4|toad\n#m.wav|6|7|newt", NAMED),
    "rows that are flagged": (f"{DCASE},exclude\nm.wav,2.5,4,toad,\nm.wav,6,7,newt,x", NAMED),
    "rows in doubt": (f"{DCASE},uncertain\nm.wav,2.5,4,toad,0\nm.wav,6,7,newt,1", NAMED),
    "rows with a status": (f"{DCASE},Status\nm.wav,2.5,4,toad,OK\nm.wav,6,7,newt,Rejected", NAMED),
}


@pytest.mark.parametrize(("text", "expected"), READ.values(), ids=READ)
def test_what_has_one_sensible_reading_is_read(read, text, expected):
    assert spans(read(text).checked().events) == expected


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("id", "e1", "e2"),
        ("segment_id", "1", "2"),
        ("annotator", "AB", "CD"),
        ("notes", "no", "unsure"),
        ("Overlap", "yes", "no"),
        ("harmonics", "present", "absent"),
        ("channel", "0", "1"),
        ("pulses", "0", "1"),
        ("verified", "yes", "yes"),
        ("verified", "AB", "CD"),
        ("Valid", "", ""),
        ("status", "done", "done"),
        ("sex", "f", "u"),
        ("individual", "Z", "K"),
        ("confidence", "0.9", "1"),
        ("peak", "0.02", "0.3"),
    ],
)
@pytest.mark.parametrize("form", ["{},{}", "{1},{0}"])
def test_a_harmless_column_is_ignored_wherever_it_stands(read, form, heading, first, second):
    rows = [(heading, "start,end,label"), (first, "2.5,4,toad"), (second, "6,7,newt")]
    assert spans(read("\n".join(form.format(*row) for row in rows)).checked().events) == BOTH


# The table, the answer that its question must spell out, and the events that the answer gives.
ASKED = {
    "no labels": (f"{RAVEN}\n{BOX}", "--class NAME", ALONE),
    "no labels in a track": ("2.5|4|\n", "--class NAME", ALONE),
    "only a measurement": (f"{RAVEN}|Fullness\n{BOX}|0.31", "--class NAME", ALONE),
    "only a score": ("2.5|4|0.93", "--class NAME", ALONE),
    "only a path": ("start,end,origin\n2.5,4,/d/m.wav", "--class NAME", {"/d/m.wav": [TOAD]}),
    "only an annotator": ("start,end,annotator\n2.5,4,AB", "--class NAME", ALONE),
    "one label missing": ("2.5|4|\n6|7|newt", "--class NAME", BOTH),
    "only numbers": ("start,end,unit\n2.5,4,3", "--label-column unit", {"marsh": [(2.5, 4, "3")]}),
    "two usual headings": (
        f"{RAVEN}|Annotation|Species\n{BOX}|far off|toad",
        "--label-column Species",
        ALONE,
    ),
    "two of one's own": (f"{RAVEN}|Boat|My ID\n{BOX}|2.1|toad", "--label-column 'My ID'", ALONE),
    "a classifier's labels": (
        "IN FILE,OFFSET,DURATION,AUTO ID,MANUAL ID\nm.wav,2.5,1.5,toad,",
        "--label-column 'AUTO ID'",
        NAMED,
    ),
    "a classifier's labels, some checked": (
        "IN FILE,OFFSET,DURATION,AUTO ID,MANUAL ID\nm.wav,2.5,1.5,newt,toad\nm.wav,6,1,newt,",
        "--complete",
        NAMED,
    ),
    "yes and no for labels": ("start,end,label\n2.5,4,1\n6,7,0", "--class NAME", ALONE),
    "a leading name for a label": ("take,start,end\ntoad,2.5,4", "--label-column take", ALONE),
    "a column that may name recordings": (
        "take,start,end,label\nx,2.5,4,toad\ny,6,7,newt",
        "--ignore-column take",
        BOTH,
    ),
    "times that start again": (
        "start,end,label,night\n6,7,newt,x\n2.5,4,toad,y",
        "--ignore-column night",
        {"marsh": [NEWT, TOAD]},
    ),
    "codes behind the times": (
        "start,end,label,Aufnahme\n2.5,4,toad,w_09\n6,7,newt,e_04",
        "--ignore-column Aufnahme",
        BOTH,
    ),
    "one filename at two sites": (
        f"{DCASE},site\nm.wav,2.5,4,toad,east\nm.wav,6,7,newt,west",
        "--ignore-column site",
        {"m.wav": [TOAD, NEWT]},
    ),
    "a stray mark for a class": (
        "file,start,end,newt\nm.wav,2.5,4,NEG\nm.wav,6,7,PSO",
        "--label-column newt",
        {"m.wav": [(2.5, 4, "NEG"), (6, 7, "PSO")]},
    ),
    "a verdict in one's own words": (
        f"{DCASE},reviewer_verdict\nm.wav,2.5,4,toad,fine\nm.wav,6,7,newt,junk",
        "--ignore-column reviewer_verdict",
        {"m.wav": [TOAD, NEWT]},
    ),
    "a telling heading over 0 and 1": (
        f"{DCASE},checked\nm.wav,2.5,4,toad,0",
        "--ignore-column checked",
        NAMED,
    ),
    "two columns of recordings": (
        "recording,clip,start,end,label\nm.wav,c9.wav,2.5,4,toad",
        "--ignore-column clip",
        NAMED,
    ),
    "soft labels": ("2.5|4|toad|0.87\n6|7|newt|0.06", "--min-confidence 0.5", ALONE),
    "percentages": (
        f"{DCASE},Prob\nm.wav,2.5,4,toad,87%\nm.wav,6,7,newt,6%",
        "--min-confidence 0.5",
        NAMED,
    ),
    "a review": (f"{DCASE},Correct?\nm.wav,2.5,4,toad,Y\nm.wav,6,7,newt,N", "--complete", NAMED),
    "a review with gaps": (
        f"{DCASE},TP\nm.wav,2.5,4,toad,1.0\nm.wav,6,7,newt,",
        "--complete",
        NAMED,
    ),
    "a review without a fault": (
        f"{DCASE},score,verdict\nm.wav,2.5,4,toad,0.2,yes",
        "--complete",
        NAMED,
    ),
    "a correction": (
        f"{DCASE},correct_id\nm.wav,2.5,4,toad,frog",
        "--ignore-column correct_id",
        NAMED,
    ),
    "yes and no to something": (
        f"{DCASE},gut\nm.wav,2.5,4,toad,nein",
        "--ignore-column gut",
        NAMED,
    ),
    "a rejection in a remark": (
        f"{DCASE},notes\nm.wav,2.5,4,toad,false positive",
        "--ignore-column notes",
        NAMED,
    ),
}


@pytest.mark.parametrize(("text", "answer", "expected"), ASKED.values(), ids=ASKED)
def test_a_question_spells_out_an_answer_that_works(read, text, answer, expected):
    (question,) = read(text).problems
    assert f"`{answer}`" in question and "marsh.txt" in question
    assert spans(read(text, answer.replace("NAME", "toad")).checked().events) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"result": [{"value": {"start": 2.5, "end": 4, "labels": ["toad"]}}]}]', "holds JSON"),
        ('File type = "ooTextFile"\nxmin = 0\nxmax = 9', "TextGrid"),
        ("Recorded from dusk to dawn", "cannot tell the columns"),
        ("start, then end, with care, twice, slowly", "cannot tell the columns"),
        ("#REF!|4|toad\n6|7|newt", "not a time"),
        ("file,start,end,toad\nm.wav,2.5,4,POS\nm.wav,,,POS", "not a time"),
        ("2.5,0,1.5,toad", "cannot tell the columns"),
        ("file,time,duration,label\nm.wav,21:00:02,5,toad", "time of day"),
        (f"{RAVEN}|File Offset (s)|Class\n{BOX}|0.5|toad", "`Begin File`"),
    ],
)
def test_what_is_no_table_of_events_is_refused(read, text, cause):
    assert cause in read(text).problems[0]


def test_rows_that_are_no_events_are_kept_apart_and_counted(read):
    text = "file,start,end,toad,newt\nm.wav,2.5,4,POS,NEG\nm.wav,6,7,NEG,UNK"
    labels = read(text).checked()
    assert spans(labels.absent) == {"m.wav": [(2.5, 4, "newt"), (6, 7, "toad")]}
    assert spans(labels.unsure) == {"m.wav": [NEWT]}
    assert re.search(
        r"'toad', 'newt'.* 2 span\(s\) are absent.* 1 span\(s\) are unsure", str(labels.notes)
    )
    assert spans(read(text, "--label-column toad").checked().events) == NAMED
    assert spans(read("file,start,end,Q\nm.wav,2.5,4,POS", "--class toad").events) == NAMED


def test_in_an_estimate_only_a_verdict_removes_a_detection(read):
    text = f"{DCASE},confidence,verdict\nm.wav,2.5,4,toad,0.1,\nm.wav,6,7,newt,0.9,no"
    assert spans(read(text, "--min-confidence 0.5", detections=True).checked().events) == NAMED
    automatic = "IN FILE,OFFSET,DURATION,AUTO ID,MANUAL ID\nm.wav,2.5,1.5,toad,\nm.wav,6,1,NoID,"
    assert spans(read(automatic, detections=True).checked().events) == NAMED


def test_a_class_replaces_no_label_of_a_table_that_has_them(read):
    for heading in ("Species", "Voice"):
        text = f"{RAVEN}|{heading}\n{BOX}|toad\n{NEXT_BOX}|newt"
        assert spans(read(text, "--class toad").checked().events) == BOTH


def test_the_columns_that_were_taken_are_told(read):
    assert read(f"{DCASE}\nm.wav,2.5,4,toad").notes == []
    (note,) = read("video_id,start,end,Voice\nv,2.5,4,toad").notes
    assert "labels are taken from 'Voice', and the recordings are named by 'video_id'" in note


def test_tags_are_read_by_the_same_rules(save):
    def tags(text, **given):
        return read_tags(save(text), answers=Answers(**given))

    assert tags("file,tag,present\nm.wav,toad,1\nm.wav,newt,0").tags == {"m.wav": ["toad"]}
    assert "'who' or 'what'" in tags("file,who,what\nm.wav,toad,song").problems[0]
    assert tags("file,who,what\nm.wav,toad,song", label_columns=("who",)).tags == {
        "m.wav": ["toad"]
    }
    assert tags("file\nm.wav", class_name="toad").tags == {"m.wav": ["toad"]}
    assert tags("file,tag\nm.wav,newt\nq.wav", class_name="toad").tags["q.wav"] == []
