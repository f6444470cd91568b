"""Finding the unbroken runs, and their time step, in the rows of a recording."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lofar_curator.errors import InvalidError
from lofar_curator.model.spectrogram import Doubles, Indices, to_utc
from lofar_curator.readers.contract import Run

# Within one scan a gap is data loss, unless it is longer than any observation.
LONGEST_GAP_SECONDS = 12 * 3600


def find_runs(
    names: Sequence[str],
    station: Indices,
    time: Doubles,
    interval: float,
    field: Indices | None = None,
    scan: Indices | None = None,
) -> tuple[Run, ...]:
    """`interval` is the integration time that the file declares, or 0. The arrays hold one value a row."""
    if to_utc(time.min()) is None or to_utc(time.max()) is None:
        raise InvalidError("its times are not dates in MJD seconds")
    field = np.zeros_like(station) if field is None else field
    scan = np.zeros_like(station) if scan is None else scan
    order = np.lexsort((time, scan, field))
    field, scan, time, station = field[order], scan[order], time[order], station[order]
    breaks = (np.diff(field) != 0) | (np.diff(scan) != 0) | (np.diff(time) > LONGEST_GAP_SECONDS)
    return tuple(
        Run(
            int(field[first]),
            int(scan[first]),
            float(time[first]),
            float(time[stop - 1]),
            _step(time[first:stop], interval),
            frozenset(names[index] for index in np.unique(station[first:stop]).tolist()),
        )
        for first, stop in pairwise([0, *(np.flatnonzero(breaks) + 1), len(time)])
    )


def _step(times: Doubles, interval: float) -> float:
    """The spacing of the grid that sorted `times` lie on, which need not be the declared interval."""
    declared = interval if 0 < interval < LONGEST_GAP_SECONDS else 0.0
    gaps = np.diff(times)
    gaps = gaps[gaps > max(declared / 4, 1e-5)]
    if not len(gaps):
        return declared or 1.0

    def misfit(step: float) -> float:
        return float(np.mean(np.abs(gaps / step - np.maximum(1, np.round(gaps / step))) > 0.15))

    typical = float(np.quantile(gaps, 0.5, method="lower"))
    step = min(filter(None, (typical, float(gaps.min()), declared)), key=misfit)
    return float(gaps.sum() / np.maximum(1, np.round(gaps / step)).sum())
