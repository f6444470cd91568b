"""All that is measured on a sample before any label is looked at."""

from collections.abc import Sequence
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
    flatline  (sample, finding): evidence of missing or dead data
    """

    images: Halves
    changes: Floats
    levels: Floats
    flatline: Floats


@dataclass(frozen=True)
class Features(Rows):
    """
    embedding  (sample, feature): every layer of the encoder, pooled
    patches    (sample, 64, feature): the encoder's last layer, on an 8 x 8 grid over time and frequency
    lost       (sample, 64): on that grid, the deepest dip or gap, in multiples of the noise
    changes, levels, flatline: as in `Inputs`
    """

    embedding: Floats
    patches: Halves
    lost: Floats
    changes: Floats
    levels: Floats
    flatline: Floats
