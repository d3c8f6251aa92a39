"""Where the Snakefile, its rules, presets, profiles and environment are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package. An editable install finds them in the checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SCRIPTS = ROOT / "workflow" / "scripts"
PRESETS = ROOT / "workflow" / "presets"
