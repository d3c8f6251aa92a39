"""Where a study keeps its results, relative to its folder."""

from pathlib import Path

RESULTS = Path("results")
CACHE = RESULTS / "cache"
REVIEW_PAGE, REVIEW_CLIPS = "review.html", "clips"  # in the folder of a review
