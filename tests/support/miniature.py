"""What the miniature corpora share: synthetic sounds, and archives of them."""

import hashlib
import io
import tarfile
import zipfile

import numpy as np
import soundfile

RATE_HZ = 44_100
MAC_LITTER = b"\x00\x05\x16\x07 resource fork"


def synthesise(events, classes, duration_s, channels, seed, noise=0.002):
    """Faint noise with a tone for each (onset, offset, label); each class has its own pitch."""
    random = np.random.default_rng(seed)
    audio = random.normal(0, noise, (round(duration_s * RATE_HZ), channels))
    pitches_hz = dict(zip(classes, np.geomspace(300, 6000, len(classes)), strict=True))
    for onset, offset, label in events:
        span = audio[round(onset * RATE_HZ) : round(offset * RATE_HZ)]
        tone = np.sin(2 * np.pi * pitches_hz[label] * np.arange(len(span)) / RATE_HZ)
        span += tone[:, None] * random.uniform(0.1, 0.3, channels)
    return audio


def wav(audio, subtype="PCM_16"):
    buffer = io.BytesIO()
    soundfile.write(buffer, audio, RATE_HZ, subtype, format="WAV")
    return buffer.getvalue()


def table(rows, ending="\n"):
    return "".join("\t".join(map(str, row)) + ending for row in rows).encode()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def md5(content):
    return hashlib.md5(content).hexdigest()


def mirror(server, files):
    """Serve `files`, and return the dataset settings that lead to them."""
    server.files.update(files)
    return {"mirror": server.url, "checksums": {name: md5(each) for name, each in files.items()}}
