"""All that is measured on a sample before any label is looked at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lofar_curator.model.spectrogram import Floats, Indices, Mask

GRID = 8

Halves = NDArray[np.float16]


@dataclass(frozen=True)
class Rows:
    """A record of arrays that each have one row per sample."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @classmethod
    def collect(cls, parts: Iterable[Self], rows: Indices) -> Self:
        """As `join`, but the parts' samples go to these `rows`, and the parts need not be in memory together."""
        whole: list[NDArray[np.generic]] = []
        done = 0
        for part in parts:
            arrays = list(vars(part).values())
            whole = whole or [np.empty((len(rows), *each.shape[1:]), each.dtype) for each in arrays]
            for target, values in zip(whole, arrays, strict=True):
                target[rows[done : done + len(part)]] = values
            done += len(part)
        return cls(*whole)

    def __getitem__(self, rows: Indices | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass(frozen=True)
class Inputs(Rows):
    """
    images    (sample, 4, 128, 32): the residual planes over time and frequency, for the encoder
    changes   (sample, measure): descriptors of what changes with time
    levels    (sample, measure): descriptors of what does not
    steady    (sample, measure): those of them that should be the same in every observation
    flatline  (sample, finding): evidence of missing or dead data
    """

    images: Halves
    changes: Floats
    levels: Floats
    steady: Floats
    flatline: Floats


@dataclass(frozen=True)
class Features(Rows):
    """
    embedding  (sample, feature): every layer of the encoder, pooled
    patches    (sample, 64, feature): the encoder's last layer, on an 8 x 8 grid over time and frequency
    lost       (sample, 64): on that grid, the deepest dip or gap, in multiples of the noise
    changes, levels, steady, flatline: as in `Inputs`
    """

    embedding: Floats
    patches: Halves
    lost: Floats
    changes: Floats
    levels: Floats
    steady: Floats
    flatline: Floats

    @property
    def measures(self) -> Floats:
        """What samples are compared by: the embedding and the descriptors of change, side by side."""
        return np.hstack([self.embedding, self.changes])
