"""What a scoring run found out about each sample. It is kept, so that label edits need no new training."""

from dataclasses import dataclass

import numpy as np

from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.scoring.features import Rows

NEIGHBOURS = 12


@dataclass(frozen=True)
class Evidence(Rows):
    """
    directions  (sample, dimension): unit vectors that are near for samples which look alike
    neighbours  (sample, 2, neighbour): rows of the nearest labelled samples; -1 where there are too few
    distances   the same shape: how far those are
    head        (sample, 2, class): the class head's log odds
    anomaly     (sample,), flatline (sample, finding), heat (sample, 64): see `anomaly.Anomalies`

    Along the axis of length 2, ANYWHERE draws on all other samples and ELSEWHERE on other observations only.
    """

    directions: Floats
    neighbours: Indices
    distances: Floats
    head: Floats
    anomaly: Floats
    flatline: Floats
    heat: Floats

    def select(self, rows: Indices) -> "Evidence":
        """These rows alone. Neighbours that are left out become -1."""
        new_row = np.full(len(self) + 1, -1)
        new_row[rows] = np.arange(len(rows))
        kept = self[rows]
        kept.neighbours[:] = new_row[kept.neighbours]
        return kept


ANYWHERE, ELSEWHERE = 0, 1
