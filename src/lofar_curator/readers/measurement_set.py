"""Measurement Sets, through python-casacore."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lofar_curator.errors import InputError
from lofar_curator.model.spectrogram import Floats, Indices, Mask
from lofar_curator.readers import subtables
from lofar_curator.readers.contract import NO_AUTOCORRELATIONS, Band, Rows
from lofar_curator.readers.timeline import find_runs

# A very large `getcol` can return wrong values.
ROWS_AT_ONCE = 1 << 20

DYSCO_AF = (
    "it is compressed with Dysco's AF normalisation, which destroys the XX and YY autocorrelations "
    "while leaving them plausible. Use the raw data, or a copy written from them with "
    "msout.storagemanager.normalization=RF"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasurementSetBand(Band):
    """One DATA_DESC_ID only: `getcol` across windows of different widths corrupts the heap."""

    column: str
    description: int
    observation_row: int

    @contextmanager
    def open(self) -> Iterator[Rows]:
        with subtables.open_table(self.path) as table:
            numbers = _autocorrelations(table)[self.description, self.observation_row]
            antenna, time, field = _columns(table, numbers, "ANTENNA1", "TIME", "FIELD_ID")
            _, station = subtables.stations(_home(self.path, table), antenna, time)
            flag_columns = {"FLAG", "FLAG_ROW"}.intersection(table.colnames())

            def read(indices: Indices) -> tuple[Floats, Mask]:
                with table.selectrows(numbers[indices]) as rows:
                    amplitude = np.abs(rows.getcol(self.column)).astype(np.float32, copy=False)
                    flagged = np.zeros(amplitude.shape, bool)
                    if "FLAG" in flag_columns and rows.iscelldefined("FLAG", 0):
                        flagged = rows.getcol("FLAG")
                    if "FLAG_ROW" in flag_columns:
                        flagged[rows.getcol("FLAG_ROW")] = True
                return amplitude, flagged

            yield Rows(station, time, field, read)


def recognises(path: Path) -> bool:
    info = path / "table.info"
    return (path / "DATA_DESCRIPTION").is_dir() or (
        info.is_file() and b"Measurement Set" in info.read_bytes()
    )


def survey(path: Path, column: str) -> list[Band]:
    with subtables.open_table(path) as table:
        selections = _autocorrelations(table)
        if not selections:
            raise InputError(path, NO_AUTOCORRELATIONS)
        column, home = _data_column(path, table, column), _home(path, table)
        bands: list[Band] = []
        for (description, observation_row), numbers in selections.items():
            antenna, time, field, scan = _columns(
                table, numbers, "ANTENNA1", "TIME", "FIELD_ID", "SCAN_NUMBER"
            )
            names, station = subtables.stations(home, antenna, time)
            frequencies, polarisations = subtables.spectral_window(home, description)
            band = MeasurementSetBand(
                path=path,
                origin=subtables.origin(home, observation_row),
                stations=names,
                frequencies=frequencies,
                polarisations=polarisations,
                runs=find_runs(names, station, time, table.getcell("INTERVAL", int(numbers[0])), field, scan),
                column=column,
                description=description,
                observation_row=observation_row,
            )
            bands.append(band)
        return bands


def _home(path: Path, table: Any) -> Path:
    """Where the subtables are. A selection saved as a reference table uses those of its parent."""
    if (path / "ANTENNA").is_dir():
        return path
    if "ANTENNA" not in table.keywordnames():
        raise InputError(path, "it has no ANTENNA table")
    return Path(table.getkeyword("ANTENNA").removeprefix("Table: ")).parent


def _data_column(path: Path, table: Any, wanted: str) -> str:
    names, column = table.colnames(), wanted.upper()
    if column == "DATA" and column not in names and "FLOAT_DATA" in names:
        column = "FLOAT_DATA"  # Where single dishes keep theirs.
    if column not in names:
        offered = ", ".join(name for name in names if name.endswith("DATA")) or "none"
        raise InputError(path, f"it has no column {column}; its data columns are {offered}")
    manager = table.getdminfo(column)
    if manager["TYPE"] == "DyscoStMan" and manager["SPEC"].get("normalization") == "AF":
        raise InputError(path, DYSCO_AF)
    return column


def _autocorrelations(table: Any) -> dict[tuple[int, int], Indices]:
    """The numbers of the autocorrelation rows, by DATA_DESC_ID and OBSERVATION_ID."""
    found = [np.zeros(0, np.intp)]
    for start in range(0, table.nrows(), ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, table.nrows() - start)
        same = table.getcol("ANTENNA1", start, size) == table.getcol("ANTENNA2", start, size)
        found.append(start + np.flatnonzero(same))
    numbers = np.concatenate(found)
    if not len(numbers):
        return {}
    description, observation = _columns(table, numbers, "DATA_DESC_ID", "OBSERVATION_ID")
    return {
        (int(window), int(row)): numbers[(description == window) & (observation == row)]
        for window in np.unique(description)
        for row in np.unique(observation[description == window])
    }


def _columns(table: Any, numbers: Indices, *names: str) -> list[Any]:
    with table.selectrows(numbers) as rows:
        return [rows.getcol(name) for name in names]
