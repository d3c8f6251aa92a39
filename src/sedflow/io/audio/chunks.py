"""Where the sound ends in a file made of chunks, such as WAV, whose stated sizes may be wrong."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from sedflow.io.audio.track import ByteRange

MAX_METADATA_BYTES = 1 << 20  # searched for, where the header does not say where it begins
MAX_PADDING_BYTES = 4096

_CHUNK_NAME = re.compile(rb"(?=[A-Za-z_][\w ]{3})")
_BARE_TAG = re.compile(rb"ID3[\x02-\x04]\0|APETAGEX|TAG[ -~\0]{30}")  # appended outside any chunk
_FILE_START = re.compile(
    rb"(RIF[FX]|RF64|FORM)....(WAVE|AIF[FC])|riff\.\x91\xcf|caff\0\x01|\.snd\0", re.DOTALL
)


class ChunkLayout(NamedTuple):
    header: str  # a chunk's name and size, as `struct` unpacks them
    first_chunk: int = 12
    sound_name: bytes = b"data"
    alignment: int = 2
    size_counts_header: bool = False


# By a file's first bytes: WAV, RF64, big-endian WAV, W64, AIFF, CAF and AU.
_LAYOUTS = {
    b"RIFF": ChunkLayout("<4sI"),
    b"RF64": ChunkLayout("<4sI"),
    b"RIFX": ChunkLayout(">4sI"),
    b"riff": ChunkLayout("<4s12xQ", first_chunk=40, alignment=8, size_counts_header=True),
    b"FORM": ChunkLayout(">4sI", sound_name=b"SSND"),
    b"caff": ChunkLayout(">4sq", first_chunk=8, alignment=1),
    b".snd": ChunkLayout(">4sI"),
}


class SoundExtent(NamedTuple):
    start: int
    stated_end: int
    end: int
    metadata_end: int  # any later bytes are another recording, or are not understood


def find_extent(data: ByteRange) -> SoundExtent | None:
    """The header is believed if only metadata follows the end that it states.

    Otherwise the sound runs on to the chunks that close the file. Other formats give None.
    """
    layout = _LAYOUTS.get(data.read_at(0, 4))
    if not (layout and starts_file(data, 0) and (span := _stated_span(data, layout))):
        return None
    start, stated = span
    if stated <= data.size:
        for position in (stated + -stated % layout.alignment, stated):  # some writers don't pad
            after = _skip_chunks(data, position, layout)
            if _is_padding(data, after):
                return SoundExtent(start, stated, stated, data.size)
            if starts_file(data, after) or _starts_metadata(data, position, layout):
                return SoundExtent(start, stated, stated, after)
    end = next(_closing_chunks(data, start, layout), data.size)
    return SoundExtent(start, stated, end, data.size)


def metadata_chunks(data: ByteRange) -> dict[bytes, bytes]:
    """The contents of a WAV file's other chunks, before and after the sound, by their names."""
    extent = find_extent(data) if data.read_at(0, 4) in (b"RIFF", b"RF64") else None
    layout, chunks = _LAYOUTS[b"RIFF"], {}
    for position in (layout.first_chunk, extent.end + extent.end % 2) if extent else ():
        last = _skip_chunks(data, position, layout)
        while position < last and (end := _chunk_end(data, position, layout)):
            size = min(end - position - 8, MAX_METADATA_BYTES)
            chunks[data.read_at(position, 4)] = data.read_at(position + 8, size)
            position = end + (end - position) % 2 * (data.read_at(end, 1) == b"\0")
    return chunks


def starts_file(data: ByteRange, position: int) -> bool:
    return bool(_FILE_START.match(data.read_at(position, 12)))


def _starts_metadata(data: ByteRange, position: int, layout: ChunkLayout) -> bool:
    """A tag, or a chunk of a likely size, even if it is cut off or other bytes follow it."""
    end = _chunk_end(data, position, layout)
    is_chunk = end is not None and end - position <= MAX_METADATA_BYTES
    return is_chunk or bool(_BARE_TAG.match(data.read_at(position, 40)))


def _stated_span(data: ByteRange, layout: ChunkLayout) -> tuple[int, int] | None:
    head = data.read_at(0, 36).ljust(36)
    if head.startswith(b".snd"):  # AU has a fixed header instead of chunks
        start, size = struct.unpack_from(">4xII", head)
        return start, start + size
    position = _skip_chunks(data, layout.first_chunk, layout)
    if data.read_at(position, 4) != layout.sound_name:  # an earlier chunk has a wrong size
        position = data.read_at(0, MAX_METADATA_BYTES).find(layout.sound_name)
    if position < 0:
        return None
    start = position + struct.calcsize(layout.header)
    if head.startswith(b"RF64"):
        return start, start + struct.unpack_from("<28xQ", head)[0]
    return start, _chunk_end(data, position, layout) or start


def _chunk_end(data: ByteRange, position: int, layout: ChunkLayout) -> int | None:
    header_size = struct.calcsize(layout.header)
    header = data.read_at(position, header_size)
    if len(header) < header_size or not _CHUNK_NAME.match(header):
        return None
    size = struct.unpack(layout.header, header)[1] - header_size * layout.size_counts_header
    return position + header_size + size if size >= 0 else None


def _skip_chunks(data: ByteRange, position: int, layout: ChunkLayout) -> int:
    """The position after the whole chunks, other than sound, that begin at `position`."""
    for _ in range(100):  # far more than any recorder writes
        end = _chunk_end(data, position, layout)
        is_sound = data.read_at(position, 4) == layout.sound_name or starts_file(data, position)
        if end is None or end > data.size or is_sound:
            break
        padding = data.read_at(end, -(end - position) % layout.alignment)
        position = end + (0 if any(padding) else len(padding))
    return position


def _is_padding(data: ByteRange, position: int) -> bool:
    rest = data.size - position
    return rest <= MAX_PADDING_BYTES and not any(data.read_at(position, max(0, rest)))


def _closing_chunks(data: ByteRange, start: int, layout: ChunkLayout) -> Iterator[int]:
    """The positions from which chunks run exactly to the end, as samples next to never do."""
    first = max(start, data.size - MAX_METADATA_BYTES)
    tail = data.read_at(first, data.size - first)
    header = struct.Struct(layout.header)
    for match in _CHUNK_NAME.finditer(tail, 0, len(tail) - header.size + 4):
        fits = header.unpack_from(tail, match.start())[1] <= len(tail)
        if fits and _skip_chunks(data, first + match.start(), layout) == data.size:
            yield first + match.start()
