"""A synthetic miniature of DESED, in the layout and with the quirks of its files."""

import zlib
from functools import cache

from support.miniature import MAC_LITTER, mirror, synthesise, table, tarred, wav, zipped

CLASSES = ["Alarm_bell_ringing", "Dog", "Running_water", "Speech"]
HEADER = ("filename", "onset", "offset", "event_label")
START_S, END_S = 1, 4  # of a clip in its video


def _events(index):
    return [(0.25, 1.0, CLASSES[index % 4]), (1.5, 2.75, CLASSES[(index + 1) % 4])]


def _youtube(prefix, count):
    return {f"Y{prefix}{i:02}_{START_S}.000_{END_S}.000.wav": _events(i) for i in range(count)}


SYNTHETIC = {f"{index}.wav": _events(index) for index in range(12)}
WEAK = _youtube("-weak_cl-", 6)
UNLABELLED = _youtube("_nolabel_", 6)
VALIDATION = _youtube("valid-set", 10)
PUBLIC = {f"-public_-{index:02}_20_23.wav": _events(index) for index in range(4)}

EVENT_FREE = list(VALIDATION)[3]
VALIDATION[EVENT_FREE] = []
LEAK = list(WEAK)[2]
PUBLIC[f"{LEAK[1:12]}_20_23.wav"] = _events(2)
GONE = {"validation": list(VALIDATION)[4:6], "unlabelled": list(UNLABELLED)[:1]}
FOLDERS = {
    "audio/train/weak": WEAK,
    "audio/train/unlabel_in_domain": UNLABELLED,
    "audio/validation": VALIDATION,
}


def serve_desed(server):
    """Put the files and the videos on `server`, and return the config that leads to them."""
    for name, events in _surviving({**WEAK, **UNLABELLED, **VALIDATION}).items():
        later = [(onset + START_S, offset + START_S, label) for onset, offset, label in events]
        server.files[video_of(name)] = _wav(name, later, END_S + 1, channels=2)
    youtube = {"video_url": f"{server.url}/videos/{{id}}.wav", "pause_s": 0}
    return {"datasets": {"desed": mirror(server, files()) | {"youtube": youtube}}}


def video_of(clip):
    return f"videos/{clip[1:12]}.wav"


def write_clips(folder):
    """A user's copy of the YouTube clips."""
    for subfolder, clips in FOLDERS.items():
        (folder / subfolder).mkdir(parents=True)
        for name, events in _surviving(clips).items():
            (folder / subfolder / name).write_bytes(_wav(name, events))
    return folder


@cache
def files():
    tags = {name: [label for *_, label in events] for name, events in WEAK.items()}
    tags[next(iter(tags))] *= 2
    public = {
        f"audio/eval/public/{name}": _wav(name, events, channels=(6, 2, 1)[index % 3])
        for index, (name, events) in enumerate(PUBLIC.items())
    }
    public |= {
        "audio/eval/public/._litter.wav": MAC_LITTER,
        "metadata/eval/public.tsv": _strong(PUBLIC),
        "license_public_eval.tsv": b"synthetic\n",
    }
    synthetic = {f"audio/train/synthetic/{k}": _wav(k, v) for k, v in SYNTHETIC.items()}
    return {
        "weak.tsv": table([("filename", "event_labels"), *((k, ",".join(tags[k])) for k in tags)]),
        "unlabel_in_domain.tsv": table([("filename",), *zip(UNLABELLED)]),
        "validation.tsv": _strong(VALIDATION),
        "public.tsv": _strong(PUBLIC),
        "DESED_public_eval.tar.gz": tarred(public),
        "Synthetic_dataset.zip": zipped(synthetic | {"synthetic_dataset.csv": _strong(SYNTHETIC)}),
    }


def _surviving(clips):
    return {k: v for k, v in clips.items() if not any(k in names for names in GONE.values())}


def _strong(clips):
    rows = [(name, *row) for name, events in clips.items() for row in events or [("", "", "")]]
    return table([HEADER, *rows])


def _wav(name, events, duration_s=END_S - START_S, channels=1):
    noise = 0.002 * channels**0.5  # the same for any number of channels, once they are mixed down
    return wav(synthesise(events, CLASSES, duration_s, channels, zlib.crc32(name.encode()), noise))
