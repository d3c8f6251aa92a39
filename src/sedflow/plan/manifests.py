"""The job that indexes a dataset, as every kind of dataset plans it."""

from typing import Any

from sedflow.engine.jobs import Job


def indexing_job(title: str, indexer: str, source: dict[str, Any], **options: Any) -> Job:
    """`indexer` is the dotted name of a function that takes `source`, and saves a manifest."""
    return Job("manifest", title, {"indexer": indexer, "source": source}, uses=[indexer], **options)
