"""What a report was made from, and what that cost."""

import platform
from collections import defaultdict
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from sedflow.core.digests import digest_of
from sedflow.datasets.manifest import TRAINING_PARTS, Manifest
from sedflow.io.files import read_json
from sedflow.reporting.sheet import Figure, Line, Sheet

_LIBRARIES = (
    *("snakemake", "keras", "tensorflow", "onnxruntime", "scikit-learn", "numpy", "scipy"),
    *("soundfile", "soxr", "sed_eval", "sed_scores_eval"),
)


def versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # a GPU build may go by another name
            found[library] = metadata.version(library)
    return found


def data_sheet(manifests: dict[str, Manifest]) -> Sheet:
    lines: list[Line] = []
    for dataset, manifest in manifests.items():
        for part in (*TRAINING_PARTS, *manifest.test_sets):
            if recordings := sorted(manifest.part(part), key=lambda each: each.name):
                events = [manifest.events.get(each.name, []) for each in recordings]
                tags = [manifest.tags.get(each.name, []) for each in recordings]
                lines.append(
                    {
                        "Dataset": dataset,
                        "Part": part,
                        "Recordings": Figure(len(recordings)),
                        "Missing": Figure(len(manifest.missing.get(part, []))),
                        "Minutes": Figure(sum(each.duration_s for each in recordings) / 60, 1),
                        "Events": Figure(sum(map(len, events))),
                        "Audio checksum": digest_of([(r.filename, r.checksum) for r in recordings]),
                        "Label checksum": digest_of([events, tags]),
                    }
                )
    note = "A checksum is the start of a SHA-256 over all of a part's files, or all of its labels."
    return Sheet.of("Data", lines, [note])


def usage_sheet(jobs: list[Path]) -> Sheet:
    stages = defaultdict(list)
    for job in dict.fromkeys(jobs):
        usage = read_json(job / "usage.json")
        stages[usage["stage"]].append(usage)
    lines: list[Line] = [
        {
            "Stage": stage,
            "Jobs": Figure(len(usages)),
            "Time (s)": Figure(sum(usage["seconds"] for usage in usages), 1),
            "CPU time (s)": Figure(sum(usage["cpu_seconds"] for usage in usages), 1),
            "Peak memory (MB)": Figure(max(usage["peak_mb"] for usage in usages)),
            "Threads": Figure(max(usage["threads"] for usage in usages)),
        }
        for stage, usages in stages.items()
    ]
    note = (
        "Times are summed over a stage's jobs, and memory is that of its largest job. "
        "A cached job counts with what it cost when it ran."
    )
    return Sheet.of("Time and memory", lines, [note])
