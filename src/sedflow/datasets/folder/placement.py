"""Which part each audio file belongs to, where folders may be the same or lie in one another."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.index import list_audio
from sedflow.datasets.manifest import STRONG, TAGGED, UNLABELLED
from sedflow.datasets.settings import TEST, Folder
from sedflow.labels.files import is_side_file
from sedflow.labels.pairing import MOVED, pair
from sedflow.labels.reading import Reading
from sedflow.labels.table import EXPORT_CURE

CLIPS = "clips"  # not a part of the manifest, where clips are strong recordings
UNLISTED = (
    "Recordings that no label names, left out. To mark one as event-free, give it a row with only "
    "its filename, or an empty label file. To say what they all are, use `--unlisted event-free` "
    "or `--unlisted unlabelled` (`unlisted` in config.yaml)."
)
UNREAD = f"Recordings whose label file is not read, and which are not event-free. {EXPORT_CURE}"
MISSING = "Labelled recordings that are missing"
SKIP_CURE = "or go on without them with `--skip-bad-audio` (`skip_bad_audio` in config.yaml)."


def report_unreadable(problems: Iterable[str], settings: Folder, findings: Findings) -> None:
    if settings.skip_bad_audio:
        findings.note("Unreadable recordings, left out", *problems)
    else:
        findings.error(f"Unreadable recordings. Mend them, {SKIP_CURE}", *problems)


class Place(NamedTuple):
    part: str  # empty for a file that is left out
    folder: Path
    filename: str
    labelled_as: tuple[tuple[Reading, str], ...] = ()  # its name in each of the part's tables

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.filename}"


class Placement:
    """A file is at home in the innermost of the dataset's folders that holds it."""

    def __init__(self, settings: Folder, findings: Findings) -> None:
        self.settings, self.findings = settings, findings
        has_times = settings.labels or settings.partial or settings.clips
        # Where two parts share a folder, the earlier one gets the files that no label names.
        folders = {
            UNLABELLED: settings.unlabelled,
            STRONG: settings.audio if settings.tagged_audio or has_times else None,
            TAGGED: settings.tags and (settings.tagged_audio or settings.audio),
            TEST: settings.test_audio,
            CLIPS: settings.clips,
        }
        self.folders = {part: folder for part, folder in folders.items() if folder}
        self.roots = {part: f"{folder.resolve()}/" for part, folder in self.folders.items()}
        self.files = {part: list_audio(folder) for part, folder in self.folders.items()}
        self.places: dict[str, Place] = {}  # by the file's whole path
        self.unread: dict[str, Path] = {}  # by a recording's whole path, its unread label file
        self.missing: dict[str, list[str]] = {}
        for part, folder in self.folders.items():
            if not self.files[part]:
                findings.error("Folders without audio. Check the path.", str(folder))

    def claim(self, part: str, names: Collection[str], table: Path, reading: Reading) -> None:
        """Give the part the files that its labels name, unless an earlier part has them."""
        for name, filename in self._pair(part, names, table).items():
            path = self.roots[part] + filename
            if part not in self._homes(part, filename):
                heading = "Labels for a recording in another part's folder, left out"
                self.findings.note(heading, f"{table}: {name}")
            elif path in self.places and self.places[path].part != part:
                heading = f"Recordings in two tables, used as {self.places[path].part} only"
                self.findings.note(heading, f"{table}: {name}")
            else:
                earlier = self.places[path].labelled_as if path in self.places else ()
                self.places[path] = Place(
                    part, self.folders[part], filename, (*earlier, (reading, name))
                )

    def mark_unread(self, part: str, unread: Mapping[str, str], folder: Path) -> None:
        """Keep the recordings that these files may label from being taken as event-free."""
        matched = pair(unread, self.files[part]).matched
        self.unread |= {self.roots[part] + matched[name]: folder / unread[name] for name in matched}
        if self.settings.unlisted == "event-free":
            strays = (file for name, file in unread.items() if name not in matched)
            self.findings.error(
                "Files that are not read, and may hold labels of recordings that would count as "
                f"event-free. {EXPORT_CURE} If they hold none, move them out of the folder.",
                *(str(folder / file) for file in strays if not is_side_file(file)),
            )

    def claim_the_rest(self, parts: Collection[str]) -> None:
        """Place the files of these parts' folders that no label names, or list them."""
        for part, folder in self.folders.items():
            if part in (UNLABELLED, CLIPS) or self.settings.unlisted == "event-free":
                fate = part
            else:
                fate = UNLABELLED if self.settings.unlisted == UNLABELLED and part != TEST else ""
            for filename in self.files[part] if part in parts else ():
                path = self.roots[part] + filename
                if path in self.places or self._homes(part, filename)[0] != part:
                    continue
                if path in self.unread:
                    self.places[path] = Place(fate if fate == UNLABELLED else "", folder, filename)
                    self.findings.note(UNREAD, str(self.unread[path]))
                else:
                    self.places[path] = Place(fate, folder, filename)
                    if not fate:
                        self.findings.note(UNLISTED, str(folder / filename))

    def _pair(self, part: str, names: Collection[str], table: Path) -> dict[str, str]:
        folder, files = self.folders[part], self.files[part]
        anywhere = pair(names, files)
        taken = set(anywhere.matched.values())
        free = (each for each in files if each not in taken and part in self._homes(part, each))
        at_home = pair(anywhere.ambiguous, free)
        self.findings.error(
            "Names that fit several recordings, or that share one. Write each recording one way, "
            "as its path below the audio folder.",
            *(f"{table}: {name}" for name in anywhere.ambiguous if name not in at_home.matched),
        )
        self.findings.note(MOVED, *(f"{n} is {anywhere.matched[n]}" for n in anywhere.moved))
        if unknown := anywhere.unknown:
            self.missing.setdefault(part, []).extend(unknown)
            cases = [f"{table}: {name} is not in {folder}" for name in unknown]
            if self.settings.skip_bad_audio:
                self.findings.note(f"{MISSING}, left out", *cases)
            else:
                self.findings.error(f"{MISSING}. Correct the names or folder, {SKIP_CURE}", *cases)
        return anywhere.matched | at_home.matched

    def _homes(self, part: str, filename: str) -> list[str]:
        path = self.roots[part] + filename
        innermost = max((root for root in self.roots.values() if path.startswith(root)), key=len)
        return [each for each, root in self.roots.items() if root == innermost]
