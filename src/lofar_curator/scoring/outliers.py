"""Measures of how far rows lie from a set of normal ones, some of which are not in fact normal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from lofar_curator.model.spectrogram import Floats
from lofar_curator.scoring.features import Halves
from lofar_curator.scoring.linear import Components, nearest

TRIMMED_SHARE = 0.1
BANK_SIZE = 2048
NARROWEST = 0.02  # the spread assumed for a measure that has none


@dataclass(frozen=True)
class NormalBank:
    """Vectors of normal samples, whitened so that the ways in which normal samples differ count for little."""

    components: Components
    vectors: Floats

    @classmethod
    def fit(cls, samples: Floats | Halves, rng: np.random.Generator) -> Self:
        """From (sample, vector, feature). Some of these labels are wrong, so the most outlying are left out."""
        samples = samples[rng.permutation(len(samples))[: max(500, 4 * BANK_SIZE // samples.shape[1])]]
        vectors = samples.reshape(-1, samples.shape[2]).astype(np.float32)
        spread = np.linalg.norm(Components.fit(vectors)(vectors, whiten=1), axis=1).reshape(len(samples), -1)
        outlying = pool(spread)
        kept = vectors[np.repeat(outlying <= np.quantile(outlying, 1 - TRIMMED_SHARE), samples.shape[1])]
        components = Components.fit(kept)
        return cls(components, components(kept[rng.permutation(len(kept))[:BANK_SIZE]], whiten=1))

    def distances(self, samples: Floats) -> Floats:
        """(sample, vector): the logarithm of the distance to the nearest normal vector."""
        vectors = self.components(samples.reshape(-1, samples.shape[2]), whiten=1)
        gaps = nearest(vectors, self.vectors, 1)[1].reshape(samples.shape[:2])
        return np.asarray(np.log(gaps + 1e-3), np.float32)


def pool(patches: Floats) -> Floats:
    """Half the weight goes to the worst patch, so that one bright flash is not averaged away."""
    pooled: Floats = (patches.mean(1) + patches.max(1)) / 2
    return pooled


def robust_scale(normal: Floats) -> Callable[[Floats], Floats]:
    """Converts to standard deviations of `normal`, going by its quartiles."""
    lower, middle, upper = np.quantile(normal, [0.25, 0.5, 0.75])
    return lambda values: np.asarray((values - middle) / max((upper - lower) / 1.349, NARROWEST), np.float32)
