"""A job, and its identity: the stage, its arguments, the jobs it follows and the code it uses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sedflow.bundle import SCRIPTS
from sedflow.core.digests import digest_of
from sedflow.engine.cache import Slot, slot_for
from sedflow.io.code import code_digests, imported_by, name_of

RUNNER = "sedflow.engine.runner.run"  # every script calls it, and it has no say in a result


@dataclass(frozen=True)
class Identified:
    """An argument whose `value` the stage gets, while the digest takes `identity`.

    Where `identity` is a dict, its keys explain a rerun: "the labels changed".
    """

    value: Any
    identity: Any


@dataclass(frozen=True, eq=False)
class Job:
    """One run of a stage. An argument that holds other jobs is a named input of the stage's rule.

    The title has the form "what (which one)". Jobs of one "what" are explained together.
    """

    stage: str
    title: str
    arguments: Mapping[str, Any]
    after: Mapping[str, Any] = field(default_factory=dict)  # named inputs that are no arguments
    watched: Sequence[Path | str] = ()  # a user's files, which must not change until it ends
    uses: Sequence[str] = ()  # dotted names of code that it runs, though its script names none
    repeat: int = 0  # how often it has run before, for one that acts outside the cache
    threads: int = 1
    most_threads: int = 1  # if this is more than `threads`, it gets a share of any idle cores
    memory_mb: int = 2000
    minutes: int = 30  # its time limit, to which a multiple of `work_minutes` is added
    work_minutes: float = 0  # what a long job is expected to take on one core
    is_waiting: bool = False  # whether it spends that time on the network, and needs no core
    disk_mb: float = 0
    gpu: bool = False

    def __truediv__(self, name: str) -> "Inside":
        return Inside(self, name)

    @cached_property
    def identity(self) -> dict[str, Any]:
        return _plain(self.arguments, lambda job: f"@{job.stage}/{job.slot.digest}", "identity")

    @cached_property
    def code_roots(self) -> list[str]:
        """Its stage's function, and the class of each group of settings among its arguments."""
        named = imported_by(SCRIPTS / f"{self.stage}.py")
        return sorted({*named, *self.uses, *map(name_of, _kinds(self.arguments))} - {RUNNER})

    @cached_property
    def code(self) -> dict[str, str]:
        return code_digests(*self.code_roots)

    @cached_property
    def slot(self) -> Slot:
        digest = digest_of([self.stage, self.identity, self.code, self.repeat])
        return slot_for(self.stage, digest, self.title)

    @cached_property
    def output(self) -> Path:
        return self.slot.output

    @cached_property
    def values(self) -> dict[str, Any]:
        """The arguments as the stage gets them, in plain data."""
        return _plain(self.arguments, lambda job: str(job.output), "value")

    @cached_property
    def inputs(self) -> dict[str, list["Job"]]:
        """The jobs that it follows, by the name of the input."""
        named = {**self.after, **self.arguments}
        jobs = {name: {job.slot: job for job in _jobs(value)} for name, value in named.items()}
        return {name: list(own.values()) for name, own in jobs.items() if own}

    @property
    def upstream(self) -> list["Job"]:
        return [job for jobs in self.inputs.values() for job in jobs]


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


def _within(value: Any) -> Iterator[Any]:
    """An argument's value and all that it holds, short of other jobs' arguments and of text."""
    yield value
    match value:
        case Identified():
            parts: Iterable[Any] = [value.value]
        case Inside():
            parts = [value.job]
        case BaseModel():
            parts = vars(value).values()
        case Mapping():
            parts = value.values()
        case _:
            parts = value if isinstance(value, list | tuple) else ()
    for part in parts:
        if not isinstance(part, str):
            yield from _within(part)


def _jobs(value: Any) -> list[Job]:
    return [each for each in _within(value) if isinstance(each, Job)]


def _kinds(value: Any) -> set[type]:
    return {type(each) for each in _within(value) if isinstance(each, BaseModel)}
