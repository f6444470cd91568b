"""Deciding which sheets the bands of a pointing make, and on what grid of times and frequencies."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lofar_curator.errors import InvalidError
from lofar_curator.ingest.naming import Naming
from lofar_curator.ingest.options import Options
from lofar_curator.model.names import SheetName, station_order
from lofar_curator.model.records import Extent
from lofar_curator.model.spectrogram import POLARISATION_SLOT, Doubles
from lofar_curator.readers.contract import Band, Run
from lofar_curator.readers.timeline import LONGEST_GAP_SECONDS

# A new scan after a gap of more steps than this is a new sample; after a shorter one it carries on.
SHORT_GAP_STEPS = 10
MAX_SEGMENTS = 10_000


@dataclass(frozen=True)
class Window:
    """The time axis of one sheet: `steps` steps, averaged `factor` at a time."""

    name: SheetName
    extent: Extent
    step: float
    steps: int
    factor: int
    stations: tuple[str, ...]

    @property
    def times(self) -> Doubles:
        return self.extent.start + self.step * bin_means(np.arange(self.steps, dtype=np.float64), self.factor)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a band goes along the frequency axis: from `column` on, `factor` channels to a column."""

    band: Band
    subband: int
    column: int
    factor: int

    def overlaps(self, other: "Placement") -> bool:
        """Whether both hold the same subband of some station at some time."""
        return self.subband == other.subband and any(
            a.field == b.field and a.start <= b.end and b.start <= a.end and a.stations & b.stations
            for a in self.band.runs
            for b in other.band.runs
        )


@dataclass(frozen=True, eq=False)
class Recording:
    """The bands of one sub-array pointing, and the sheets that they make."""

    placements: tuple[Placement, ...]
    windows: tuple[Window, ...]
    frequencies: Doubles
    polarisations: tuple[str, ...]


def bin_means(values: Doubles, factor: int) -> Doubles:
    starts = np.arange(0, len(values), factor)
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))


def plan(name: SheetName, bands: Sequence[Band], options: Options, naming: Naming) -> Recording:
    products = sorted(
        {product for band in bands for product in band.polarisations}, key=POLARISATION_SLOT.__getitem__
    )
    if len({POLARISATION_SLOT[product] for product in products}) < len(products):
        raise InvalidError(
            f"the files of {name} mix products ({', '.join(products)}); ingest them with different --tag"
        )
    placements, frequencies = _place(bands, options.max_size)
    stretches = _stretches(run for band in bands for run in band.runs)
    windows = _windows(name, stretches, bands[0].origin.pointing, options)
    names = naming.sheets(name, [window.extent for window in windows])
    named = tuple(replace(window, name=sheet) for window, sheet in zip(windows, names, strict=True))
    return Recording(placements, named, frequencies, tuple(products))


def _place(bands: Sequence[Band], max_size: int) -> tuple[tuple[Placement, ...], Doubles]:
    """Several subbands give one column each; a single band keeps its channels."""
    centres: list[float] = []
    subband: dict[Band, int] = {}
    for band in sorted(bands, key=lambda band: band.frequencies.mean()):
        centre = float(band.frequencies.mean())
        if not centres or centre - centres[-1] > max(1.0, np.ptp(band.frequencies) / 4):
            centres.append(centre)
        subband[band] = len(centres) - 1
    if len(centres) == 1 and len({len(band.frequencies) for band in bands}) == 1:
        channels = np.sort(bands[0].frequencies)
        factor = math.ceil(len(channels) / max_size)
        return tuple(Placement(band, 0, 0, factor) for band in bands), bin_means(channels, factor)
    factor = math.ceil(len(centres) / max_size)
    placements = (
        Placement(band, subband[band], subband[band] // factor, len(band.frequencies)) for band in bands
    )
    return tuple(placements), bin_means(np.array(centres), factor)


def _stretches(runs: Iterable[Run]) -> list[Run]:
    """Join the runs, from every subband, that belong in one sample."""
    stretches: list[Run] = []
    latest: dict[int, int] = {}
    for run in sorted(runs, key=lambda run: (run.start, run.field, run.scan)):
        index = latest.get(run.field)
        if index is None or not _carries_on(stretches[index], run, stretches[index + 1 :]):
            latest[run.field] = len(stretches)
            stretches.append(run)
            continue
        last = stretches[index]
        longer = max(last, run, key=lambda each: (each.end > each.start, each.step))
        stretches[index] = replace(
            last,
            scan=run.scan,
            end=max(last.end, run.end),
            step=longer.step,
            stations=last.stations | run.stations,
        )
    return stretches


def _carries_on(last: Run, run: Run, begun_since: Sequence[Run]) -> bool:
    gap = run.start - last.end
    if gap > 0 and any(last.end < other.start < run.start for other in begun_since):
        return False  # The telescope was on another field meanwhile.
    return gap <= (LONGEST_GAP_SECONDS if run.scan == last.scan else (SHORT_GAP_STEPS + 1.5) * last.step)


def _windows(
    name: SheetName, stretches: Sequence[Run], pointing: tuple[float, ...], options: Options
) -> list[Window]:
    windows: list[Window] = []
    for stretch in stretches:
        total = round((stretch.end - stretch.start) / stretch.step) + 1
        step = (stretch.end - stretch.start) / (total - 1) if total > 1 else stretch.step
        length = total if options.segment is None else round(options.segment / step)
        if not length:
            raise InvalidError(f"--segment is shorter than one time step of {name}, which is {step:.3g} s")
        if len(windows) + total / length > MAX_SEGMENTS:
            raise InvalidError(f"{name} would make more than {MAX_SEGMENTS:,} sheets; use a longer --segment")
        stations = tuple(sorted(stretch.stations, key=station_order))
        for first in range(0, total, length):
            start, steps = stretch.start + first * step, min(length, total - first)
            extent = Extent(start, start + (steps - 1) * step, stretch.field, pointing)
            windows.append(Window(name, extent, step, steps, math.ceil(steps / options.max_size), stations))
    return windows
