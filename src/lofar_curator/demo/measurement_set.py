"""Writing simulated observations as Measurement Sets, one for each subband, as LOFAR does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lofar_curator.demo.simulator import SUBBAND_HZ, SimulatedObservation
from lofar_curator.model.spectrogram import Doubles, Floats, Mask

LINEAR_CORR_TYPES = (9, 10, 11, 12)


@dataclass
class SetContents:
    """A Measurement Set before it is written. Tests edit it to make the irregular files that users have.

    `columns` holds the main table, and `windows` the channel frequencies of each DATA_DESC_ID.
    """

    stations: list[str]
    columns: dict[str, NDArray[Any]]
    windows: list[Doubles]
    observation_id: str | None
    sap: int = 0
    telescope: str = "LOFAR"
    corr_types: Sequence[int] = LINEAR_CORR_TYPES
    pointings: list[tuple[float, float]] = field(default_factory=lambda: [(2.15, 0.84)])

    def keep_rows(self, rows: NDArray[Any]) -> None:
        """Keep, repeat or reorder rows, by mask or by number."""
        self.columns = {name: values[rows] for name, values in self.columns.items()}


def band_contents(
    observation: SimulatedObservation,
    subbands: slice = slice(None),
    *,
    channels: int = 1,
    cross_correlations: bool = False,
) -> SetContents:
    """These subbands as one spectral window, each split into `channels`. Missing data are zeros."""
    first, second = np.triu_indices(len(observation.stations))
    if not cross_correlations:
        first, second = first[first == second], second[first == second]
    steps, baselines = len(observation.times), len(first)

    def rows(values: Floats | Mask) -> NDArray[Any]:
        by_time = values[first, :, subbands].swapaxes(0, 1)
        return np.repeat(by_time.reshape(steps * baselines, *by_time.shape[2:]), channels, axis=1)

    antenna1, antenna2 = np.tile(first, steps), np.tile(second, steps)
    data = np.nan_to_num(rows(observation.amplitude)).astype(np.complex64)
    data[antenna1 != antenna2] *= 0.01j
    interval = float(observation.times[1] - observation.times[0]) if steps > 1 else 1.0
    offsets = ((np.arange(channels) + 0.5) / channels - 0.5) * SUBBAND_HZ
    columns = {
        "TIME": np.repeat(observation.times, baselines),
        "INTERVAL": np.full(len(data), interval),
        "ANTENNA1": antenna1.astype(np.int32),
        "ANTENNA2": antenna2.astype(np.int32),
        "DATA": data,
        "FLAG": rows(observation.flagged),
    }
    for name in ("DATA_DESC_ID", "FIELD_ID", "SCAN_NUMBER"):
        columns[name] = np.zeros(len(data), np.int32)
    frequencies = (observation.frequencies[subbands, None] + offsets).ravel()
    return SetContents(list(observation.stations), columns, [frequencies], observation.name.removeprefix("L"))


def write_subbands(folder: Path, observation: SimulatedObservation, **options: Any) -> list[Path]:
    """`options` are those of `band_contents`."""
    return [
        write_set(
            folder / f"{observation.name}_SAP000_SB{index:03d}_uv.MS",
            band_contents(observation, slice(index, index + 1), **options),
        )
        for index in range(len(observation.frequencies))
    ]


def write_set(path: Path, contents: SetContents) -> Path:
    from casacore import tables

    path.parent.mkdir(parents=True, exist_ok=True)
    shape = list(contents.columns["DATA"].shape[1:])
    arrays = [name for name, values in contents.columns.items() if values.ndim == 3]
    description = tables.maketabdesc(
        [
            tables.makearrcoldesc(
                name,
                False if name == "FLAG" else 0j,
                shape=shape,
                valuetype="boolean" if name == "FLAG" else "complex",
                datamanagertype="TiledColumnStMan",
                datamanagergroup=f"Tiled{name}",
            )
            for name in arrays
        ]
    )
    tile = {"DEFAULTTILESHAPE": np.array([*shape[::-1], max(1, 4096 // (shape[0] * shape[1]))], np.int32)}
    managers = tables.makedminfo(description, {f"Tiled{name}": tile for name in arrays})
    with tables.default_ms(str(path), description, managers) as table:
        _fill(table, contents.columns)
    for name, columns in _subtables(contents).items():
        with tables.table(str(path / name), readonly=False, ack=False) as table:
            for column in columns.keys() - set(table.colnames()):
                table.addcols(tables.makescacoldesc(column, columns[column][0]))
            _fill(table, columns)
    return path


def _subtables(contents: SetContents) -> dict[str, dict[str, Any]]:
    observation: dict[str, Any] = {"TELESCOPE_NAME": [contents.telescope]}
    if contents.observation_id is not None:
        observation |= {
            "LOFAR_OBSERVATION_ID": [contents.observation_id],
            "LOFAR_SUB_ARRAY_POINTING": [contents.sap],
        }
    windows = np.array(contents.windows)
    return {
        "ANTENNA": {"NAME": contents.stations},
        "OBSERVATION": observation,
        "FIELD": {"PHASE_DIR": np.array(contents.pointings)[:, None]},
        "POLARIZATION": {
            "CORR_TYPE": np.array([contents.corr_types], np.int32),
            "NUM_CORR": [len(contents.corr_types)],
        },
        "SPECTRAL_WINDOW": {"CHAN_FREQ": windows, "NUM_CHAN": [windows.shape[1]] * len(windows)},
        "DATA_DESCRIPTION": {
            "SPECTRAL_WINDOW_ID": list(range(len(windows))),
            "POLARIZATION_ID": [0] * len(windows),
        },
    }


def _fill(table: Any, columns: dict[str, Any]) -> None:
    table.addrows(len(next(iter(columns.values()))))
    for name, values in columns.items():
        table.putcol(name, values)
