"""Joins the groups of recordings that share sound, and keeps the test set out of training."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from sedflow.core.phrases import listed
from sedflow.datasets.folder.copies import Overlap
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.groups import connect
from sedflow.datasets.manifest import STRONG, Recording
from sedflow.datasets.settings import TEST

MAX_CHAIN = 2 / 3  # of the labelled recordings; a longer chain of overlaps is broken


class Relations:
    """A recording's audio is named after the first of its copies. Overlaps link two audios."""

    def __init__(self, recordings: list[Recording], overlaps: list[Overlap]) -> None:
        self.recordings = sorted(recordings, key=_order)
        copies = defaultdict(list)
        for number, each in enumerate(overlaps):
            for recording in each[:2] if each.is_copy else ():
                copies[recording.name].append(str(number))
        self.audio = connect({each.name: copies[each.name] for each in recordings})
        self.links: dict[str, set[str]] = defaultdict(set)
        for each in overlaps:
            first, second = self.audio[each.first.name], self.audio[each.second.name]
            if first != second:
                self.links[first].add(second)
                self.links[second].add(first)

    def note_copies(self, findings: Findings) -> None:
        findings.note(
            "The same audio under several names, kept on one side of every split",
            *(listed(r.path for r in each) for each in self._by(self.audio).values() if each[1:]),
        )

    def leave_out_test_material(self, findings: Findings) -> None:
        """An overlap counts only if it is direct, since leaving a recording out ends a chain."""
        groups = self._connected(with_overlaps=False)
        tests = [each for each in self.recordings if each.part == TEST]
        by_group = {groups[each.name]: each for each in reversed(tests)}
        by_overlap = {a: each for each in tests for a in self.links[self.audio[each.name]]}
        kept = []
        for each in self.recordings:
            test = by_overlap.get(self.audio[each.name]) or by_group.get(groups[each.name])
            if test and each.part != TEST:
                heading = (
                    "Training recordings that share audio or a group with the test set, left out"
                )
                findings.note(heading, f"{each.path} (with {test.path})")
            else:
                kept.append(each)
        self.recordings = kept

    def break_long_chain(self, folds: int, findings: Findings) -> None:
        """Cuts a chain that is too long to cross-validate into about one piece for each fold."""
        chains = self._connected(with_overlaps=True)
        sizes = Counter(chains[each.name] for each in self.recordings if each.part == STRONG)
        for chain, size in sizes.items():
            if size == sizes.total() or size > max(MAX_CHAIN * sizes.total(), 2 * folds):
                cut = self._links_to_cut(self._by(chains)[chain], (size + 1) // folds - 1)
                findings.note(
                    "Recordings left out to break a chain of overlaps that would fill one fold. "
                    "To keep them, and let overlaps cross splits, give the longest that is "
                    "harmless as `--max-overlap-s` (`max_overlap_s` in config.yaml).",
                    *(each.path for each in self.recordings if self.audio[each.name] in cut),
                )
                self.recordings = [r for r in self.recordings if self.audio[r.name] not in cut]

    def grouped(self) -> list[Recording]:
        """Joined groups take the first of their names."""
        joined = []
        for members in self._by(self._connected(with_overlaps=True)).values():
            alone = members[0].name if members[1:] else ""
            group = min((each.group for each in members if each.group), default=alone)
            joined += [each._replace(group=group) for each in members]
        return sorted(joined, key=_order)

    def _links_to_cut(self, chain: list[Recording], most: int) -> set[str]:
        """Pieces grow to `most` labelled recordings. Those with most overlaps are added last."""
        if not any(self.links[self.audio[each.name]] for each in chain):
            return set()
        from scipy.cluster.hierarchy import DisjointSet

        groups = self._connected(with_overlaps=False)
        pieces = DisjointSet(groups.values())
        sizes = Counter(groups[each.name] for each in chain if each.part == STRONG)
        kept: dict[str, str] = {}  # the group of each audio
        cut = set()

        def order(each: Recording) -> tuple[bool, int, int, str]:
            links = len(self.links[self.audio[each.name]])
            return each.part != STRONG, links, len(each.name), each.name

        for each in sorted(chain, key=order):
            audio, group = self.audio[each.name], groups[each.name]
            near = {pieces[group], *(pieces[kept[a]] for a in self.links[audio] if a in kept)}
            size = sum(sizes[piece] for piece in near)
            if audio in cut or size > max(most, *(sizes[piece] for piece in near)):
                cut.add(audio)
            else:
                for piece in near:
                    pieces.merge(group, piece)
                kept[audio], sizes[pieces[group]] = group, size
        return cut

    def _connected(self, with_overlaps: bool) -> dict[str, str]:
        """Overlaps join only training recordings, as the test set is never split."""
        training = {self.audio[each.name] for each in self.recordings if each.part != TEST}
        ties = {}
        for each in self.recordings:
            audio = self.audio[each.name]
            linked = self.links[audio] & training if with_overlaps and audio in training else ()
            ties[each.name] = [each.group, audio, *linked]
        return connect(ties)

    def _by(self, keys: Mapping[str, str]) -> dict[str, list[Recording]]:
        return by_key(self.recordings, keys)


def _order(recording: Recording) -> tuple[str, str, float]:
    return recording.part, recording.filename, recording.start_s or 0


def by_key(recordings: list[Recording], keys: Mapping[str, str]) -> dict[str, list[Recording]]:
    """`keys` are by the recording's name."""
    members = defaultdict(list)
    for each in recordings:
        members[keys[each.name]].append(each)
    return members
