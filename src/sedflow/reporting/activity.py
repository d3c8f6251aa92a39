"""An archive's report.html: activity by hour and date for each site and class, and examples."""

import heapq
import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
from PIL import Image

from sedflow.core.candidates import confidence
from sedflow.core.clock import HOUR_S, later
from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.io.sources import Source
from sedflow.reporting.counts import Counts, Hour, Tally
from sedflow.reporting.media import Clip, Media, around, data_url
from sedflow.reporting.pages import fill_page

MAX_SITES, MAX_CLASSES = 24, 12  # on the page; counts.tsv holds them all
MAX_DAYS = 3660  # a clock that was never set would stretch a chart back to 1970
LONGEST_EXAMPLE_S = 8
_NO_AUDIO, _QUIET, _BUSY = (150, 150, 150, 40), (180, 210, 240, 255), (8, 48, 107, 255)


class Chart(NamedTuple):
    """Rates are events an hour of audio, and None where nothing was recorded."""

    site: str
    by_hour: list[float | None]
    picture: str  # a pixel for each date and hour
    dates: tuple[date, date]
    top_rate: float


class Example(NamedTuple):
    title: str
    filename: str
    event: Event
    time: str
    media: Media
    span: tuple[float, float]  # of the event, in percent of the picture's width


def render(
    name: str, counts: Counts, events: EventTable, sources: dict[str, Source], notes: list[str]
) -> str:
    totals: Counter[tuple[str, str]] = Counter()
    by_class = Counter(dict.fromkeys(counts.classes, 0))
    recorded_h: dict[str, float] = defaultdict(float)
    timed: dict[str, dict[Hour, Tally]] = defaultdict(dict)  # by site
    for hour, tally in counts.by_hour.items():
        recorded_h[hour.site] += tally.recorded_s / HOUR_S
        if hour.date:
            timed[hour.site][hour] = tally
        for label, count in tally.events.items():
            totals[hour.site, label] += count
    for (_, label), count in totals.items():
        by_class[label] += count
    classes = sorted(label for label, _ in by_class.most_common(MAX_CLASSES))
    sites = sorted(heapq.nlargest(MAX_SITES, recorded_h, key=recorded_h.__getitem__))
    charts: dict[str, list[Chart]] = defaultdict(list)
    for site in filter(timed.get, sites):
        for label, chart in _charts(site, timed[site], classes):
            charts[label].append(chart)
    return fill_page(
        "archive.html",
        name=name,
        notes=notes,
        recordings=len(sources),
        recorded_h=recorded_h,
        sites=sites,
        classes=classes,
        is_cut=len(sites) < len(recorded_h) or len(classes) < len(by_class),
        totals=totals,
        charts=charts,
        examples=_examples(events, sources, classes),
        offsets=sorted({key.utc_offset for key in counts.by_hour if key.date}),
    )


def _charts(
    site: str, tallies: dict[Hour, Tally], classes: list[str]
) -> Iterator[tuple[str, Chart]]:
    days = np.array([date.fromisoformat(key.date).toordinal() for key in tallies])
    is_shown = np.abs(days - np.quantile(days, 0.5, method="lower")) <= MAX_DAYS / 2
    first, last = int(days[is_shown].min()), int(days[is_shown].max())
    hours = np.array([key.hour for key in tallies])

    def by_hour_and_day(values: list[float]) -> np.ndarray:
        grid = np.zeros((24, last - first + 1))
        np.add.at(grid, (hours[is_shown], days[is_shown] - first), np.array(values)[is_shown])
        return grid

    recorded_h = by_hour_and_day([each.recorded_s / HOUR_S for each in tallies.values()])
    for label in classes:
        events = by_hour_and_day([each.events.get(label, 0) for each in tallies.values()])
        rates = events / np.maximum(recorded_h, 1e-9)
        sums = zip(events.sum(axis=1).tolist(), recorded_h.sum(axis=1).tolist(), strict=True)
        by_hour = [count / audio_h if audio_h else None for count, audio_h in sums]
        dates = date.fromordinal(first), date.fromordinal(last)
        yield label, Chart(site, by_hour, _picture(rates, recorded_h > 0), dates, rates.max())


def _picture(rates: np.ndarray, has_audio: np.ndarray) -> str:
    share = np.sqrt(rates / max(rates.max(), 1e-9))[..., None]
    colours = np.where(has_audio[..., None], (1 - share) * _QUIET + share * _BUSY, _NO_AUDIO)
    Image.fromarray(colours.round().astype(np.uint8)).save(file := io.BytesIO(), "png")
    return data_url("image/png", file.getvalue())


def _examples(
    events: EventTable, sources: dict[str, Source], classes: list[str]
) -> dict[str, list[Example]]:
    """The weakest too, so that a reader hears what the threshold lets in."""
    found, filenames = defaultdict(list), defaultdict(list)  # by class
    for filename, own in events.items():
        for event in own:
            found[event.label].append(event)
            filenames[event.label].append(filename)
    examples: dict[str, list[Example]] = {label: [] for label in classes}
    for label in filter(found.get, classes):
        ranked = np.argsort([-(event.confidence or 0) for event in found[label]], kind="stable")
        titles = {len(ranked) - 1: "Least confident", len(ranked) // 2: "Typical"}
        for rank, title in sorted((titles | {0: "Most confident"}).items()):
            filename, event = filenames[label][ranked[rank]], found[label][ranked[rank]]
            source = sources[filename]
            excerpt = around(source, event, LONGEST_EXAMPLE_S)
            time = f"{later(source.start, event.onset):%Y-%m-%d %H:%M:%S}" if source.start else ""
            left, right = (100 * (each - excerpt.start_s) / excerpt.length_s for each in event[:2])
            with suppress(UserError):  # it has moved since
                media = Clip(excerpt, source.sample_rate_hz).embedded()
                shown = event._replace(confidence=confidence(event))
                examples[label].append(
                    Example(title, filename, shown, time, media, (left, min(right, 100)))
                )
    return examples
