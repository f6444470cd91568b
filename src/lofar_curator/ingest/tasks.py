"""What workers do: take paths, write arrays, and return small records. Only the parent writes SQLite.

A fault of an input is returned as an `InputError`. Anything else, such as a full disk, is raised.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from lofar_curator import readers
from lofar_curator.errors import InputError
from lofar_curator.ingest import gridding
from lofar_curator.ingest.gridding import Tally
from lofar_curator.ingest.planning import Placement, Window
from lofar_curator.model.records import StoredArray
from lofar_curator.model.spectrogram import Block, Doubles, band_of, to_utc
from lofar_curator.readers.contract import Band, Entry, Slab, blaming
from lofar_curator.store import Store, data_digest, write_npy


@dataclass(frozen=True)
class Survey:
    path: Path
    column: str

    def __call__(self) -> Sequence[Band | Slab] | InputError | None:
        try:
            return readers.survey(self.path, self.column)
        except InputError as error:
            return error


@dataclass(frozen=True, eq=False)
class Destination:
    """The axes that the sheets of one recording share, and where their arrays go."""

    store: Store
    scratch: Path
    frequencies: Doubles
    polarisations: tuple[str, ...]

    def write(self, parts: Iterator[Tally], window: Window) -> list[StoredArray]:
        return self.store.write(
            gridding.join(parts, window, self.frequencies, self.polarisations), self.scratch
        )


@dataclass(frozen=True)
class SavedTally:
    column: int
    path: Path
    digest: str


@dataclass(frozen=True)
class Gridded:
    """By window: the finished arrays of a band that stands alone, or else a tally that waits for the rest."""

    arrays: dict[Window, list[StoredArray]]
    tallies: dict[Window, SavedTally]
    zeros: int


@dataclass(frozen=True, eq=False)
class Grid:
    placement: Placement
    windows: tuple[Window, ...]
    destination: Destination
    alone: bool

    def __call__(self) -> Gridded | InputError:
        arrays, tallies, zeros = {}, {}, 0
        try:
            for window, tally in self._read():
                zeros += tally.zeros
                if self.alone:
                    arrays[window] = self.destination.write(iter([tally]), window)
                else:
                    path = self.destination.scratch / f"{secrets.token_hex(8)}.npy"
                    write_npy(path, tally.sums)
                    tallies[window] = SavedTally(tally.column, path, data_digest(tally.sums[0]))
        except InputError as error:
            return error
        return Gridded(arrays, tallies, zeros)

    def _read(self) -> Iterator[tuple[Window, Tally]]:
        band = self.placement.band
        with blaming(band.path), band.open() as rows, np.errstate(over="ignore", invalid="ignore"):
            yield from gridding.tallies(self.placement, rows, self.windows, self.destination.polarisations)


@dataclass(frozen=True, eq=False)
class Join:
    window: Window
    tallies: tuple[SavedTally, ...]
    destination: Destination

    def __call__(self) -> list[StoredArray]:
        ordered = sorted(self.tallies, key=lambda saved: saved.column)
        return self.destination.write(
            (Tally(saved.column, np.load(saved.path)) for saved in ordered), self.window
        )


@dataclass(frozen=True)
class LoadedRow:
    entry: Entry
    array: StoredArray
    band: str
    start: datetime | None


@dataclass(frozen=True, eq=False)
class Load:
    slab: Slab
    store: Store
    scratch: Path

    def __call__(self) -> list[LoadedRow] | InputError:
        loaded = []
        try:
            for entries, block in self._read():
                arrays = self.store.write(block, self.scratch)
                for entry, array, times, frequencies in zip(
                    entries, arrays, block.times, block.frequencies, strict=True
                ):
                    loaded.append(LoadedRow(entry, array, band_of(frequencies), to_utc(times[0])))
        except InputError as error:
            return error
        return loaded

    def _read(self) -> Iterator[tuple[Sequence[Entry], Block]]:
        with blaming(self.slab.path):
            yield from self.slab.load()
