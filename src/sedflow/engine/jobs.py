"""A job, and its identity: the stage, its arguments, the jobs it follows and the code it uses."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sedflow.core.digests import digest_of
from sedflow.engine.cache import Slot
from sedflow.engine.code import code_digests


@dataclass(frozen=True)
class Identified:
    """An argument whose `value` the stage gets, while the digest takes `identity`.

    Where `identity` is a dict, its keys explain a rerun: "the labels changed".
    """

    value: Any
    identity: Any


@dataclass(frozen=True, eq=False)
class Job:
    """A title is "what (which one)"; jobs of one "what" are explained together."""

    stage: str
    title: str
    arguments: Mapping[str, Any]
    script: str | None = None  # its name in workflow/scripts, if not that of the stage
    after: Any = ()  # jobs that must have run, though no argument names them, by input name
    watched: Sequence[Path | str] = ()  # a user's files and folders, which must not change meanwhile
    threads: int = 1
    memory_mb: int = 2000
    minutes: int = 30
    gpu: bool = False

    def __truediv__(self, name: str) -> "Inside":
        return Inside(self, name)

    @property
    def script_name(self) -> str:
        return (self.script or self.stage).removesuffix(".py") + ".py"

    @cached_property
    def identity(self) -> dict[str, Any]:
        return _plain(self.arguments, lambda job: f"@{job.stage}/{job.slot.digest}", "identity")

    @cached_property
    def slot(self) -> Slot:
        code = code_digests(self.script_name)
        return Slot(self.stage, digest_of([self.stage, self.identity, code]))

    @cached_property
    def output(self) -> Path:
        return self.slot.output

    @cached_property
    def _resolved(self) -> tuple[dict[str, Any], list["Job"]]:
        upstream: dict[Slot, Job] = {}

        def path_of(job: Job) -> str:
            return str(upstream.setdefault(job.slot, job).output)

        _plain(self.after, path_of, "value")
        return _plain(self.arguments, path_of, "value"), list(upstream.values())

    @property
    def values(self) -> dict[str, Any]:
        """The arguments as the stage gets them, in plain data."""
        return self._resolved[0]

    @property
    def upstream(self) -> list["Job"]:
        return self._resolved[1]


@dataclass(frozen=True)
class Inside:
    """A file in a job's output: `job / "name"`."""

    job: Job
    name: str


def ancestry(jobs: Iterable[Job], include: Callable[[Job], bool] = lambda job: True) -> list[Job]:
    """These jobs and all that they follow, each once and upstream first.

    The walk stops at a job that `include` refuses.
    """
    seen: set[Slot] = set()
    ordered: list[Job] = []

    def visit(job: Job) -> None:
        if job.slot not in seen:
            seen.add(job.slot)
            if include(job):
                for each in job.upstream:
                    visit(each)
                ordered.append(job)

    for job in jobs:
        visit(job)
    return ordered


def unfinished(jobs: Iterable[Job]) -> list[Job]:
    """What must run for these jobs to have their outputs."""
    return ancestry(jobs, lambda job: not job.output.exists())


def _plain(value: Any, name_job: Callable[[Job], str], side: str) -> Any:
    match value:
        case str() | int() | float() | None:
            return value
        case Job():
            return name_job(value)
        case Inside():
            return f"{name_job(value.job)}/{value.name}"
        case Identified():
            return _plain(getattr(value, side), name_job, side)
        case Path():
            return str(value)
        case BaseModel():
            return value.model_dump(mode="json")
        case Mapping():
            return {key: _plain(each, name_job, side) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each, name_job, side) for each in value]
    raise TypeError(f"a job cannot take a {type(value).__name__}")
