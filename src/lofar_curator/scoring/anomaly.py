"""How unlike the normal samples a sample is: as a whole, patch by patch, and by its dead or steady data.

Scores are in robust standard deviations of held-out normal samples. Higher is more anomalous.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Floats, Indices, Mask
from lofar_curator.scoring.features import Features, Rows
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.outliers import BANK_SIZE, TRIMMED_SHARE, NormalBank, pool, robust_scale

FEWEST_NORMALS = 20
CLEARLY_ANOMALOUS = 3.0
FLATLINE_GAIN = 2.5  # puts the flatline evidence on about the scale of the distances
STEADY_ALLOWANCE = 3.0  # healthy stations differ in their spectra, so a steady fault must stand out further
DEEP_DIP = 10.0  # times the noise


@dataclass(frozen=True)
class Distances(Rows):
    """From the normal set.

    whole     (sample,): in all that changes with time
    steady    (sample,): in what does not change with time
    patches   (sample, 64): patch by patch
    flatline  (sample, finding): in dead data
    """

    whole: Floats
    steady: Floats
    patches: Floats
    flatline: Floats


@dataclass(frozen=True)
class NormalSet:
    whole: NormalBank
    steady: NormalBank
    patches: NormalBank
    usual_flatline: Floats

    @classmethod
    def fit(cls, features: Features, points: Floats, rows: Indices, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        return cls(
            NormalBank.fit(points[rows, None], rng),
            NormalBank.fit(features.steady[rows, None], rng),
            NormalBank.fit(features.patches[rng.permutation(rows)[:BANK_SIZE]], rng),
            np.quantile(features.flatline[rows], 1 - TRIMMED_SHARE / 2, axis=0).astype(np.float32),
        )

    def distances(self, features: Features, points: Floats, rows: Indices) -> Distances:
        return Distances(
            self.whole.distances(points[rows, None])[:, 0],
            self.steady.distances(features.steady[rows, None])[:, 0],
            self.patches.distances(features.patches[rows].astype(np.float32)),
            np.maximum(features.flatline[rows] - self.usual_flatline, np.float32(0)),
        )


@dataclass(frozen=True)
class Anomalies:
    """
    score     (sample,): all the evidence together
    patch     (sample,): that of the encoder's patches alone
    flatline  (sample, finding): that for each of `flatline.FINDINGS`
    heat      (sample, 64): where in the sample it lies
    """

    score: Floats
    patch: Floats
    flatline: Floats
    heat: Floats


class Yardstick:
    """Puts distances on the scale of those of held-out `normals`, and joins them."""

    def __init__(self, normals: Distances) -> None:
        self._whole, self._steady, self._patch, self._heat = map(
            robust_scale,
            (normals.whole, normals.steady, pool(normals.patches), normals.patches),
        )

    def __call__(self, distances: Distances, lost: Floats) -> Anomalies:
        patch = self._patch(pool(distances.patches))
        shape = 0.7 * self._whole(distances.whole) + 0.3 * patch
        dead = FLATLINE_GAIN * distances.flatline
        heat = self._heat(distances.patches)
        heat[(lost > DEEP_DIP) & (dead.max(1) > CLEARLY_ANOMALOUS)[:, None]] = 3 * CLEARLY_ANOMALOUS
        findings = np.column_stack([dead, (self._steady(distances.steady) - STEADY_ALLOWANCE).clip(0)])
        worst = findings.max(1)
        return Anomalies(np.where(worst > 0, np.maximum(shape, worst), shape), patch, findings, heat)


def normal_rows(labelling: Labelling) -> Mask:
    """With too few normal labels, whatever is not known to be anomalous has to stand in for them."""
    choices = (labelling.normal, ~labelling.anomalous)
    return next((rows for rows in choices if rows.sum() >= FEWEST_NORMALS), np.ones_like(labelling.known))


def held_out_distances(
    features: Features, points: Floats, normal: Mask, folds: Indices, seed: int, progress: Progress = silent
) -> Distances:
    """Each sample's distances from the normal samples of the other folds."""
    choices = {fold: (normal & (folds != fold), folds != fold, folds == fold) for fold in np.unique(folds)}

    def parts() -> Iterator[Distances]:
        for done, (fold, references) in enumerate(choices.items(), start=1):
            reference = NormalSet.fit(
                features, points, np.flatnonzero(next(filter(np.any, references))), seed
            )
            rows = np.flatnonzero(folds == fold)
            for start in range(0, len(rows), BANK_SIZE):
                yield reference.distances(features, points, rows[start : start + BANK_SIZE])
            progress("Comparing with normal samples", done, len(choices))

    return Distances.collect(parts(), np.argsort(folds, kind="stable"))
