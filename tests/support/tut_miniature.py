"""A synthetic miniature of TUT Sound Events, in the layout and with the quirks of its archives."""

import zlib
from functools import cache

from support.miniature import MAC_LITTER, mirror, synthesise, table, wav, zipped

CLASSES = {
    "home": ["(object) rustling", "dishes", "people walking", "water tap running"],
    "residential_area": ["(object) banging", "bird singing", "people walking", "wind blowing"],
    "street": ["brakes squeaking", "car", "children", "people walking"],
}
DATASETS = {
    2016: {"tut2016-home": "home", "tut2016-residential": "residential_area"},
    2017: {"tut2017-street": "street"},
}
RECORDINGS = {"development": 8, "evaluation": 2}  # of each scene
DURATION_S = 4.5


def recordings(scene, subset):
    """By id: the fold (0 in the evaluation set) and the events. Fold 1 lacks the last class."""
    first = 100 * list(CLASSES).index(scene) + 50 * (subset == "evaluation")
    found = {}
    for index in range(RECORDINGS[subset]):
        fold = index % 4 + 1 if subset == "development" else 0
        labels = CLASSES[scene][:-1] if fold == 1 else CLASSES[scene]
        turn = index % len(labels)
        order = labels[turn:] + labels[:turn]
        found[f"a{first + index:03}"] = (
            fold,
            [(slot + 0.5, slot + 1.125, label) for slot, label in enumerate(order)],
        )
    return found


def serve_tut(server, year=2016):
    """Put the year's archives on `server`, and return the config that leads to them."""
    source = mirror(server, archives(year))
    return {"datasets": {name: dict(source) for name in DATASETS[year]}}


@cache
def archives(year):
    files = {}
    for subset in RECORDINGS:
        audio, meta = {}, {}
        for scene in DATASETS[year].values():
            audio |= _audio(scene, subset)
            meta |= _labels(year, scene, subset) | _setup(scene, subset)
        meta["meta.txt"] = b"".join(v for k, v in meta.items() if k.endswith("_evaluate.txt"))
        if (year, subset) == (2017, "development"):
            meta |= {f"non_verified/{name}": b"0\t1\tunverified\n" for name in meta}
            paths = list(audio)
            parts = {"audio.1": paths[:-2], "audio.2": paths[-2:]}
        else:
            parts = {"audio": list(audio)}
        contents = {part: {path: audio[path] for path in paths} for part, paths in parts.items()}
        contents |= {"meta": meta, "doc": {"README.md": b"Synthetic.\n", "EULA.pdf": b"%PDF"}}
        top = f"TUT-sound-events-{year}-{subset}"
        for part, members in contents.items():
            members = {f"{top}/{name}": content for name, content in members.items()}
            files[f"{top}.{part}.zip"] = zipped({f"__MACOSX/._{top}": MAC_LITTER} | members)
    return files


def _audio(scene, subset):
    return {
        f"audio/{scene}/{name}.wav": wav(
            synthesise(events, CLASSES[scene], DURATION_S, 2, zlib.crc32(name.encode())), "PCM_24"
        )
        for name, (_, events) in recordings(scene, subset).items()
    }


def _labels(year, scene, subset):
    files = {}
    for name, (_, events) in recordings(scene, subset).items():
        if (year, subset) == (2017, "development"):
            path = f"audio/{scene}/{name}.wav"
            content = table([(path, scene, *event, "mixture", name) for event in events])
        elif (year, subset) == (2016, "evaluation"):
            content = table(events[:1], "\r\n") + table(events[1:], " \r\n").replace(b".", b",")
        else:
            content = table(events) + b"\n"
        files[f"meta/{scene}/{name}.ann"] = content
        if year == 2016:
            files[f"meta_full/{scene}/{name}_full.ann"] = table([*events, (0, 1, "not scored")])
    return files


def _setup(scene, subset):
    listed = recordings(scene, subset)

    def rows(folds):
        return [
            (f"audio/{scene}/{name}.wav", scene, *event)
            for name, (fold, events) in listed.items()
            if fold in folds
            for event in events
        ]

    files = {}
    for fold in sorted({fold for fold, _ in listed.values()}):
        stem = f"evaluation_setup/{scene}_fold{fold}" if fold else f"evaluation_setup/{scene}"
        files[f"{stem}_test.txt"] = table([row[:2] for row in rows({fold})], "\r\n")
        files[f"{stem}_evaluate.txt"] = table(rows({fold}), "\r\n")
        if fold:
            files[f"{stem}_train.txt"] = table(rows({1, 2, 3, 4} - {fold}), "\r\n")
    return files
