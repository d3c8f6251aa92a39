"""Which recordings a network trains on, and which decide when it stops."""

from typing import Literal

from sedflow.core.settings import Settings
from sedflow.datasets.folds import hold_out
from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest, Recording

FINAL = "final"


class Split(Settings):
    """`fold` is left out of training; without one, all the training data is used."""

    fold: int | None = None
    stop_on: Literal["held-out", "test-fold", "nothing"] = "held-out"

    @property
    def name(self) -> str:
        return FINAL if self.fold is None else f"fold{self.fold}"

    def allowed(self, manifest: Manifest) -> list[Recording]:
        """All that may be learned from."""
        return [each for each in manifest.part(*TRAINING_PARTS) if each.fold != self.fold]

    def divide(self, manifest: Manifest, seed: int) -> tuple[list[Recording], list[Recording]]:
        """The recordings to train on, and those to stop on."""
        allowed = self.allowed(manifest)
        if self.stop_on == "nothing":
            return allowed, []
        if self.stop_on == "test-fold":
            return allowed, [each for each in manifest.scored(STRONG) if each.fold == self.fold]
        strong = [each for each in allowed if each.part == STRONG]
        stop = hold_out(strong, manifest.events, share=0.2, seed=seed)
        names, groups = {each.name for each in stop}, {each.group for each in stop} - {""}
        return [r for r in allowed if r.name not in names and r.group not in groups], stop
