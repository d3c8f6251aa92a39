"""Says what a run will compute and why, by comparing each job with those that were made before."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sedflow.core.digests import DIGEST_LENGTH
from sedflow.engine.cache import planned_slots
from sedflow.engine.jobs import Job
from sedflow.io.files import read_json

COSTLY = ("train", "fit")  # named even where they only follow another job
NEW, FOLLOWS = "not made before", "its input changed"
MAX_LINES = 20
MAX_REASONS = 3
DIGEST = re.compile(f"[0-9a-f]{{{DIGEST_LENGTH},}}")


def explain(target: str, jobs: Sequence[Job]) -> str:
    earlier = _made_before({job.stage for job in jobs})
    named: Counter[tuple[str, str]] = Counter()
    counted: dict[str, Counter[str]] = {NEW: Counter(), FOLLOWS: Counter()}
    for job in jobs:
        reason = _reason(job, earlier.get(job.title, []))
        if reason == NEW or (reason == FOLLOWS and job.stage not in COSTLY):
            counted[reason][job.stage] += 1
        else:
            named[job.title.partition(" (")[0], reason] += 1
    lines = [f"{what}: {reason} ({_jobs(count)})" for (what, reason), count in named.items()]
    if lines[MAX_LINES:]:
        lines[MAX_LINES:] = [f"and {_jobs(sum(list(named.values())[MAX_LINES:]))} more of these"]
    for heading, stages in ((NEW, counted[NEW]), ("and what follows", counted[FOLLOWS])):
        if stages:
            lines.append(f"{heading}: {', '.join(f'{n} {stage}' for stage, n in stages.items())}")
    return "\n  ".join([f"Jobs to run for {target}:", *lines])


def _jobs(count: int) -> str:
    return f"{count} job{'s' * (count != 1)}"


def _made_before(stages: set[str]) -> dict[str, list[dict[str, Any]]]:
    """The specs of finished jobs by title, the newest first."""
    slots = [slot for slot in planned_slots() if slot.stage in stages and slot.output.exists()]
    specs: dict[str, list[dict[str, Any]]] = {}
    for slot in sorted(slots, key=lambda slot: -slot.output.stat().st_mtime):
        spec = read_json(slot.spec)
        specs.setdefault(spec["title"], []).append(spec)
    return specs


def _reason(job: Job, earlier: list[dict[str, Any]]) -> str:
    if not earlier:
        return NEW
    reasons = min((_changes(job, spec) for spec in earlier), key=len)
    return "; ".join(reasons[:MAX_REASONS] + ["and more"] * (len(reasons) > MAX_REASONS)) or FOLLOWS


def _changes(job: Job, spec: dict[str, Any]) -> list[str]:
    reasons = list(dict.fromkeys(_differences(spec["identity"], job.identity, ())))
    code = job.code
    if files := [name for name in code | spec["code"] if code.get(name) != spec["code"].get(name)]:
        reasons.append(f"the code changed in {files[0]}" + " and other files" * (len(files) > 1))
    return reasons


def _differences(old: Any, new: Any, keys: tuple[str, ...]) -> Iterator[str]:
    """Leaves out upstream jobs, which give their own reasons."""
    if old == new or _is_upstream(old) or _is_upstream(new):
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.get("kind") != new.get("kind"):
        yield from _differences(old.get("kind"), new.get("kind"), (*keys, "kind"))
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _differences(old.get(key), new.get(key), (*keys, key))
    elif _is_brief(old) and _is_brief(new):
        yield f"{'.'.join(keys)} changed from {json.dumps(old)} to {json.dumps(new)}"
    elif '"@' not in json.dumps(new):
        yield f"the {keys[-1].replace('_', ' ')} changed"


def _is_upstream(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_is_upstream, value))
    return isinstance(value, str) and value.startswith("@")


def _is_brief(value: Any) -> bool:
    text = json.dumps(value)
    return len(text) <= 40 and not DIGEST.search(text)
