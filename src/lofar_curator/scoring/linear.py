"""Linear changes of coordinates, and nearest neighbours in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lofar_curator.model.spectrogram import Floats, Indices

OUTLYING = 5.0  # standard deviations; beyond this a measure says no more
QUERY_BLOCK = 512
SEARCHED_EXACTLY = 20_000
CELLS_IN_REACH = 40


@dataclass(frozen=True)
class Scaling:
    """Gives every column mean 0 and deviation 1."""

    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, rows: Floats) -> Self:
        return cls(rows.mean(0), rows.std(0) + np.float32(1e-3))

    def __call__(self, rows: Floats) -> Floats:
        scaled = rows - self.mean
        scaled /= self.deviation
        return np.clip(scaled, -OUTLYING, OUTLYING, out=scaled)


def standardised(rows: Floats) -> Floats:
    return Scaling.fit(rows)(rows)


@dataclass(frozen=True)
class Components:
    """The principal components of some rows, largest first."""

    mean: Floats
    axes: Floats
    variances: Floats

    @classmethod
    def fit(cls, rows: Floats, most: int | None = None) -> Self:
        mean = rows.mean(0)
        centred = rows - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
        return cls(mean, axes[:, ::-1][:, :most].copy(), np.maximum(variances[::-1][:most], np.float32(0)))

    def __call__(self, rows: Floats, whiten: float = 0.0, floor: float = 0.05) -> Floats:
        """`whiten` runs from 0, a rotation, to 1, equal variances. `floor` keeps noise from being blown up."""
        scale = (self.variances + floor * self.variances.mean() + 1e-6) ** (-whiten / 2)
        return np.asarray((rows - self.mean) @ self.axes * scale, np.float32)


def nearest(
    queries: Floats, bank: Floats, count: int, apart: tuple[Indices, Indices] | None = None
) -> tuple[Indices, Floats]:
    """For each query, the `count` nearest rows of `bank` and their distances, nearest first.

    `apart` gives a group to each query and to each row of the bank; those of one group are infinitely far.
    """
    count = min(count, len(bank))
    rows, squares = np.empty((len(queries), count), np.intp), np.empty((len(queries), count), np.float32)
    half_norms = np.vecdot(bank, bank) / 2
    for start in range(0, len(queries), QUERY_BLOCK):
        block = slice(start, start + QUERY_BLOCK)
        gaps = queries[block] @ bank.T
        np.subtract(half_norms, gaps, out=gaps)
        if apart:
            gaps[apart[0][block, None] == apart[1]] = np.inf
        rows[block] = gaps.argmin(1)[:, None] if count == 1 else gaps.argpartition(count - 1)[:, :count]
        squares[block] = 2 * np.take_along_axis(gaps, rows[block], 1)
    order = squares.argsort(kind="stable")
    squares = np.take_along_axis(squares, order, 1) + np.vecdot(queries, queries)[:, None]
    return np.take_along_axis(rows, order, 1), np.sqrt(np.maximum(squares, np.float32(0)))


def vicinities(
    points: Floats, candidates: Indices, seed: int, most: int = SEARCHED_EXACTLY
) -> Iterator[tuple[Indices, Indices]]:
    """Groups of nearby rows, each with the `most` candidate rows among which to look for their neighbours.

    With more candidates than that, a few neighbours are missed, but the search does not grow quadratically.
    """
    if len(candidates) <= most:
        if len(candidates):
            yield np.arange(len(points)), candidates
        return
    from sklearn.cluster import MiniBatchKMeans

    cells = MiniBatchKMeans(
        max(2, CELLS_IN_REACH * len(points) // most), init="random", n_init=1, random_state=seed
    )
    cell_of = cells.fit_predict(points)
    around = nearest(cells.cluster_centers_, points[candidates], most)[0]
    for cell in np.unique(cell_of):
        yield np.flatnonzero(cell_of == cell), candidates[around[cell]]
