"""Where downloads are kept, and finding things in a tree whose top folders vary."""

import hashlib
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.places import RESULTS
from sedflow.datasets.corpora.settings import YOUTUBE_URL

# Outside the cache, so that no change of code or settings costs a second download.
DOWNLOADS = RESULTS / "downloads"
MAX_DEPTH = 4  # folders above a pattern


def clips_folder(video_url: str) -> Path:
    """Clips have no checksums, so those from another address are kept apart."""
    other = f"-{hashlib.sha256(video_url.encode()).hexdigest()[:8]}"
    return DOWNLOADS / f"youtube{'' if video_url == YOUTUBE_URL else other}"


def find(root: Path, pattern: str) -> Path | None:
    """The match nearest to `root`, if there is one."""
    for depth in range(MAX_DEPTH + 1):
        matches = sorted(
            path
            for path in root.glob("*/" * depth + pattern)
            if not any(p.startswith((".", "__MACOSX")) for p in path.relative_to(root).parts)
        )
        if len(matches) > 1:
            raise UserError(
                f"Both {matches[0]} and {matches[1]} could be the corpus's {pattern}. "
                "Name a folder with one copy, in which all the archives are unpacked together."
            )
        if matches:
            return matches[0]
    return None


def require(root: Path, pattern: str, cure: str = "Unpack all the corpus's files there.") -> Path:
    if path := find(root, pattern):
        return path
    raise UserError(f"There is no {pattern} in {root} or its subfolders. {cure}")
