"""How unlike the normal samples a sample is: as a whole, patch by patch, and by its dead data.

Scores are in robust standard deviations of held-out normal samples. Higher is more anomalous.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Floats, Indices, Mask
from lofar_curator.scoring.features import Features, Rows
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.linear import Components, nearest

TRIMMED_SHARE = 0.1
BANK_SIZE = 2048
FEWEST_NORMALS = 20
CLEARLY_ANOMALOUS = 3.0
FLATLINE_GAIN = 2.5  # puts the flatline evidence on about the scale of the distances
DEEP_DIP = 10.0  # times the noise


@dataclass(frozen=True)
class NormalBank:
    """Vectors of normal samples, whitened so that the ways in which normal samples differ count for little."""

    components: Components
    vectors: Floats

    @classmethod
    def fit(cls, samples: Floats, rng: np.random.Generator) -> Self:
        """From (sample, vector, feature). Some of these labels are wrong, so the most outlying are left out."""
        samples = samples[rng.permutation(len(samples))[: max(500, 4 * BANK_SIZE // samples.shape[1])]]
        vectors = samples.reshape(-1, samples.shape[2]).astype(np.float32)
        spread = np.linalg.norm(Components.fit(vectors)(vectors, whiten=1), axis=1).reshape(len(samples), -1)
        outlying = _pool(spread)
        kept = vectors[np.repeat(outlying <= np.quantile(outlying, 1 - TRIMMED_SHARE), samples.shape[1])]
        components = Components.fit(kept)
        return cls(components, components(kept[rng.permutation(len(kept))[:BANK_SIZE]], whiten=1))

    def distances(self, samples: Floats) -> Floats:
        """(sample, vector): the logarithm of the distance to the nearest normal vector."""
        vectors = self.components(samples.reshape(-1, samples.shape[2]), whiten=1)
        gaps = nearest(vectors, self.vectors, 1)[1].reshape(samples.shape[:2])
        return np.asarray(np.log(gaps + 1e-3), np.float32)


@dataclass(frozen=True)
class Distances(Rows):
    """From the normal set: (sample,) as a whole, (sample, 64) by patch, and (sample, finding) in dead data."""

    whole: Floats
    patches: Floats
    flatline: Floats


@dataclass(frozen=True)
class NormalSet:
    whole: NormalBank
    patches: NormalBank
    usual_flatline: Floats

    @classmethod
    def fit(cls, features: Features, points: Floats, rows: Indices, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        patches = features.patches[rng.permutation(rows)[:BANK_SIZE]].astype(np.float32)
        usual = np.quantile(features.flatline[rows], 1 - TRIMMED_SHARE / 2, axis=0).astype(np.float32)
        return cls(NormalBank.fit(points[rows, None], rng), NormalBank.fit(patches, rng), usual)

    def distances(self, features: Features, points: Floats, rows: Indices) -> Distances:
        return Distances(
            self.whole.distances(points[rows, None])[:, 0],
            self.patches.distances(features.patches[rows].astype(np.float32)),
            np.maximum(features.flatline[rows] - self.usual_flatline, np.float32(0)),
        )


@dataclass(frozen=True)
class Anomalies:
    """
    score     (sample,): all the evidence together
    patch     (sample,): that of the encoder's patches alone
    flatline  (sample, finding): that of dead data alone
    heat      (sample, 64): where in the sample it lies
    """

    score: Floats
    patch: Floats
    flatline: Floats
    heat: Floats


def combine(distances: Distances, lost: Floats, normals: Distances) -> Anomalies:
    """Put the distances on the scale of those of held-out `normals`, and join them."""
    patch = _robust_scale(_pool(distances.patches), _pool(normals.patches))
    shape = 0.7 * _robust_scale(distances.whole, normals.whole) + 0.3 * patch
    flatline = FLATLINE_GAIN * distances.flatline
    dead = flatline.max(1)
    heat = _robust_scale(distances.patches, normals.patches)
    heat[(lost > DEEP_DIP) & (dead > CLEARLY_ANOMALOUS)[:, None]] = 3 * CLEARLY_ANOMALOUS
    return Anomalies(np.where(dead > 0, np.maximum(shape, dead), shape), patch, flatline, heat)


def normal_rows(labelling: Labelling) -> Mask:
    """With too few normal labels, whatever is not known to be anomalous has to stand in for them."""
    choices = (labelling.normal, ~labelling.anomalous)
    return next((rows for rows in choices if rows.sum() >= FEWEST_NORMALS), np.ones_like(labelling.known))


def held_out_distances(
    features: Features, points: Floats, normal: Mask, folds: Indices, seed: int, progress: Progress = silent
) -> Distances:
    """Each sample's distances from the normal samples of the other folds."""
    parts, order = [], np.argsort(folds, kind="stable")
    for fold in np.unique(folds):
        choices = (normal & (folds != fold), folds != fold, folds == fold)
        reference = NormalSet.fit(features, points, np.flatnonzero(next(filter(np.any, choices))), seed)
        parts.append(reference.distances(features, points, np.flatnonzero(folds == fold)))
        progress("Comparing with normal samples", sum(map(len, parts)), len(folds))
    return Distances.join(parts)[np.argsort(order)]


def _pool(patches: Floats) -> Floats:
    """Half the weight goes to the worst patch, so that one bright flash is not averaged away."""
    pooled: Floats = (patches.mean(1) + patches.max(1)) / 2
    return pooled


def _robust_scale(values: Floats, normal: Floats) -> Floats:
    lower, middle, upper = np.quantile(normal, [0.25, 0.5, 0.75])
    return np.asarray((values - middle) / max((upper - lower) / 1.349, 0.02), np.float32)
