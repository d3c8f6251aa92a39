"""What the headings of a table mean. Most of what is known about other tools' tables is here."""

import re
from collections.abc import Sequence
from functools import lru_cache

# Headings that hold labels, as `plain` gives them. A line wins over those below it, and the
# columns of one line are rivals.
LABEL_RANKS = [
    headings.split()
    for headings in (
        "eventlabel eventlabels",
        "label labels",
        "annotation species commonname speciescode scientificname class classname classes "
        "eventclass eventtype soundevent calltype manualid",
        "event category tag tags sound",
        "autoid top1match",
        "behavior behaviour",
    )
]
SPECIES_NAMES = ("species", "commonname", "speciescode", "scientificname")  # these are no rivals
GENERIC_LABELS = ("eventlabel", "eventlabels", "label", "labels", "annotation")
MANUAL_ID, AUTOMATIC_IDS = "manualid", ("autoid", "top1match")

# The headings of each role, the preferred one first.
HEADINGS = {
    role: headings.split()
    for role, headings in {
        "filename": "filename beginpath beginfile filepath file audiofilename audiofile audiopath "
        "soundfile soundfiles wavfile wav recording recordingname recordingid clip clipname "
        "audio fname path fileid infile",
        "folder": "folder subfolder directory dir",
        "onset": "onset eventonset onsettime begintime starttime start begin tstart tmin from "
        "starttimestamp startoffset beginning xmin begintimemsec",
        "offset": "eventoffset offsettime endtime stoptime end stop offset tend tmax to "
        "stoptimestamp endtimestamp endoffset tstop finish xmax endtimemsec",
        "duration": "duration deltatime length dur durationmsec",
        "time": "time timestamp",
        "label": " ".join(heading for rank in LABEL_RANKS for heading in rank),
        "confidence": "confidence probability score conf prob likelihood softlabel "
        "confidencescore detectionscore detectionprob detprob certainty",
        "fold": "fold",
        "group": "group",
        "selection": "selection selec",
        "file_offset": "fileoffset",
        "end_file": "endpath endfile",
    }.items()
}
# Further headings that name recordings, unless their values show otherwise.
RECORDING = re.compile(
    r"(source|src|input|original|orig|notated|parent)?"
    r"(file|audio|wave?|sound(?=file)|clip|rec|recording|video|media|yt|youtube|segment(?=id))"
    r"(file)?(id|name|path|key|no|number)?"
)

# Headings of columns that say whether a row is true. A review is one of detections.
_AROUND = r"(is|was|manual|manually|human|expert|user|event)?({})(yn|yesno|\d+|status|result|id)?"
REVIEW = re.compile(
    _AROUND.format(
        "valid|validated|validation|validity|verdict|verified|verify|verification|correct|"
        "confirmed|accept|accepted|approved|keep|truepositive|tp|tpfp|real|ok"
    )
)
PRESENCE = re.compile(_AROUND.format("present|presence|presenceabsence|presentabsent"))
REJECTION = re.compile(
    _AROUND.format(
        "absent|absence|reject|rejected|invalid|incorrect|wrong|falsepositive|fp|exclude|"
        "excluded|ignore|delete|deleted|discard|erase"
    )
)
DOUBT = re.compile(_AROUND.format("unsure|uncertain|doubtful|questionable"))
# Only the values of these show whether they are verdicts.
STATUS = re.compile(r"status|decision|review|result|outcome|evaluation|certain|sure")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# With one of these in its heading, even a column of 0 and 1 may be one of verdicts.
VERDICT_WORDS = _words(
    "check checked review reviewed detected found use include included good bad match hit true "
    "false truth target active positive negative agree flag flagged present presence absent"
)

PEOPLE_WORDS = _words(
    "by annotator annotators observer author labeller labeler reviewer analyst user"
)
TECHNICAL_WORDS = _words("view channel index unnamed freq frequency hz db clock")
# A heading with one of these words describes an event, and changes nothing about it.
DETAIL_WORDS = (
    PEOPLE_WORDS
    | TECHNICAL_WORDS
    | _words(
        "note notes comment comments remark remarks tier participant quality snr sex age overlap "
        "overlaps overlapping overlapped clipped clipping truncated cutoff faint loud distant "
        "distance noise noisy background rain wind weather harmonic harmonics juvenile focal scene "
        "split model"
    )
)
# These say where or when a sound was recorded. They may tell recordings apart, but not classes.
PLACE_WORDS = _words("site station session deployment device recorder card indir")
CONTEXT_WORDS = PLACE_WORDS | _words(
    "id uid uuid key location plot date datetime day time hour file path folder dir url dataset "
    "project recording audio video track take utterance"
)
# These say what made a sound.
CLASS_WORDS = _words(
    "type class label species call calls song syllable sound sounds vocalisation vocalization "
    "behavior behaviour behavioral modifier modifiers description taxon speaker caller individual "
    "subject category"
)

_SECONDS = re.compile(r"(?<=\S) (in )?(s|secs?|seconds?|ss msec|hh mm ss( ms)?)$")


def words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", heading.casefold())


def plain(heading: str) -> str:
    """`Begin Time (s)` and `begin_time_s` both become `begintime`. Other units stay."""
    return _SECONDS.sub("", " ".join(words(heading))).replace(" ", "")


def heads_verdicts(name: str) -> bool:
    return any(each.fullmatch(name) for each in (REVIEW, PRESENCE, REJECTION, DOUBT, STATUS))


def states_seconds(heading: str) -> bool:
    return bool(_SECONDS.search(" ".join(words(heading))))


@lru_cache(maxsize=64)  # the files of a folder mostly share one header
def roles(header: Sequence[str]) -> dict[str, list[int]]:
    """The columns that could play each role, the preferred one first."""
    headings = [plain(heading) for heading in header]
    found = {
        role: [column for name in names for column, each in enumerate(headings) if each == name]
        for role, names in HEADINGS.items()
    }
    if not found["onset"] and found["duration"]:
        # Without a start, an offset beside a duration is the offset into the recording.
        starts = [column for column in found["offset"] if headings[column] == "offset"]
        found["onset"] = starts or found["time"]
        found["offset"] = [column for column in found["offset"] if column not in starts]
    del found["time"]
    return {role: columns for role, columns in found.items() if columns}
