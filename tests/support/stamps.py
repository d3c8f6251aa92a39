"""Adds to a WAV file the chunks in which recorders say when it began."""

import struct


def _add(path, name, content, at_end=False):
    chunk = name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)
    body = path.read_bytes()[12:]
    place = len(body) if at_end else body.index(b"data")
    body = b"WAVE" + body[:place] + chunk + body[place:]
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def audiomoth(path, when):
    text = f"Recorded at {when} by AudioMoth 24E144085F256163 at medium gain.".encode().ljust(
        256, b"\0"
    )
    return _add(path, b"LIST", b"INFOICMT" + struct.pack("<I", len(text)) + text)


def guano(path, when):
    return _add(path, b"guan", f"GUANO|Version: 1.0\nTimestamp: {when}\n".encode(), at_end=True)


def bwf(path, when):
    return _add(path, b"bext", (bytes(320) + when.encode()).ljust(602, b"\0"))
