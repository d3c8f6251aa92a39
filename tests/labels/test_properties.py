import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_filenames, read_labels, read_tags
from sedflow.labels.write import FORMATS, write_events

seeded = settings(derandomize=True, deadline=None, database=None)

labels = st.text("ab01 ,;|\"'=+-@#\\é<.", min_size=1, max_size=6).map(str.strip).filter(bool)
names = st.lists(
    st.text("aB1 ,'é-={#", min_size=1, max_size=4).map(str.strip).filter(bool),
    min_size=1,
    max_size=2,
)
events = st.builds(
    lambda start, length, label, percent: Event(
        start / 1000, (start + length) / 1000, label, percent / 100
    ),
    st.integers(0, 10**8),
    st.integers(0, 10**4),
    labels,
    st.integers(0, 100),
)
tables = st.dictionaries(
    names.map(lambda parts: "/".join(parts) + ".wav"),
    st.lists(events, max_size=4),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("format", FORMATS)
@seeded
@given(table=tables)
def test_round_trip(format, table):
    with tempfile.TemporaryDirectory() as folder:
        write_events(table, Path(folder, "out"), format)
        found = read_labels(Path(folder, "out")).checked().events
    fields = 3 if format == "audacity" else 4
    matched = pair(found, table).matched
    assert {matched[name]: [event[:fields] for event in found[name]] for name in found} == {
        name: [event[:fields] for event in table[name]] for name in table
    }


paths = st.lists(st.sampled_from(["a", "A", "b"]), min_size=1, max_size=3).map("/".join)
recordings = st.lists(st.builds(str.__add__, paths, st.sampled_from(["", ".wav", ".FLAC"])))


@seeded
@given(recordings, recordings)
def test_pairing_accounts_for_every_name_once_in_any_order(names, files):
    found = pair(names, files)
    assert sorted([*found.matched, *found.unknown, *found.ambiguous]) == sorted(set(names))
    assert len(set(found.matched.values())) == len(found.matched)
    assert all(found.matched[name] == name for name in set(names) & set(files))
    assert pair(names[::-1], files[::-1]).matched == found.matched


headers = st.sampled_from(
    [
        [],
        ["filename", "onset", "offset", "event_label", "fold", "group"],
        ["Selection", "Begin Time (s)", "End Time (s)", "Begin File", "File Offset (s)", "Who"],
        ["start", "duration", "file", "tags"],
    ]
)
cells = st.sampled_from(
    ["", " ", "0", "1.5", "2,5", "-1", "1e999", "9" * 400, "1:30", "1,000", "٣", "nan", "NA"]
) | st.sampled_from(["a.wav", "dog", '"', '"a\nb"', "\\", "#", "\r", "\0", "\ufeff", "onset", "'="])
near_tables = st.builds(
    lambda header, rows, separator: "\n".join(map(separator.join, [header, *rows])).encode(),
    headers,
    st.lists(st.lists(cells, max_size=8), max_size=5),
    st.sampled_from("\t,;| "),
)


@settings(seeded, max_examples=500)
@given(near_tables | st.binary(max_size=40) | st.text(max_size=40).map(str.encode))
def test_any_bytes_give_sound_events_or_a_named_problem(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels.txt")
        path.write_bytes(data)
        found, tags = read_labels(path), read_tags(path)
        with suppress(UserError):
            assert all(read_filenames(path))
    assert all(problem.startswith(str(path)) for problem in found.problems + tags.problems)
    for name, events in found.events.items():
        assert len(found.origins[name]) == len(events)
        assert all(0 <= event.onset <= event.offset < 1e10 and event.label for event in events)
