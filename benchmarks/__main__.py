"""`python -m benchmarks [NAME...]` prints each piece of work beside its peer, as Markdown."""

import argparse
import compileall
import importlib
from pathlib import Path

from benchmarks.harness import ROOT, Row

HEADER = ("Work", "Peer", "Ours, s", "Peer, s", "Ratio", "Target", "Ours, MB", "Peer, MB")


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def cells(row: Row) -> list[str]:
    target = ""
    if row.target is not None:
        target = f"{row.target:.3g}, {verdict(row.ratio >= row.target)}"
    figures = [f"{n:.3g}" if n < 100 else f"{n:.0f}" for n in (row.ours_s, row.peer_s, row.ratio)]
    memory = ["" if mb is None else f"{mb:.0f}" for mb in (row.ours_mb, row.peer_mb)]
    if row.limit_mb and row.ours_mb:
        target += f"; under {row.limit_mb:.0f} MB, {verdict(row.ours_mb < row.limit_mb)}"
    return [row.work, row.peer, *figures, target, *memory]


def main() -> None:
    # Found by their text, since importing one can load a whole framework.
    files = sorted(Path(__file__).parent.glob("*.py"))
    known = [file.stem for file in files if b"\ndef rows(" in file.read_bytes()]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    compileall.compile_dir(ROOT / "src", quiet=1)  # as installing does, for us and the peers
    print("|", " | ".join(HEADER), "|")
    print("|---|---|" + "--:|" * (len(HEADER) - 2), flush=True)
    for name in names:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print("|", " | ".join(cells(row)), "|", flush=True)


if __name__ == "__main__":
    main()
