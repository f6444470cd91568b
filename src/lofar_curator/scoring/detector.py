"""Scoring new spectrograms against a fixed set of normal ones, without a workspace or any training."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from lofar_curator.errors import InvalidError
from lofar_curator.model.spectrogram import Indices, Spectrogram
from lofar_curator.scoring.anomaly import FEWEST_NORMALS, Anomalies, Distances, NormalSet, Yardstick
from lofar_curator.scoring.encoder import Encoder
from lofar_curator.scoring.features import GRID, Features
from lofar_curator.scoring.flatline import FINDINGS
from lofar_curator.scoring.inputs import batches, one_thread, reduce
from lofar_curator.scoring.linear import Scaling
from lofar_curator.store import data_digest

CALIBRATION_SHARE = 0.2


class Detector:
    """The last fifth of `normal` is held out to set the scale.

    Give it in order of observation. The scale is only as good as that fifth, so give some hundreds.
    A sample that is itself in `normal` is compared with the four fifths that do not hold it.
    """

    def __init__(self, encoder: Encoder, normal: Iterable[Spectrogram], seed: int = 0) -> None:
        self._encoder, self._seed = encoder, seed
        parts, digests = self._measure(normal)
        if len(digests) < FEWEST_NORMALS:
            raise InvalidError(f"{len(digests)} spectrograms are too few; it takes at least {FEWEST_NORMALS}")
        self._features = Features.join(parts)
        self._bank, held_out = np.split(
            np.arange(len(digests)), [round(len(digests) * (1 - CALIBRATION_SHARE))]
        )
        self._bank_rows = {digests[row]: row for row in self._bank.tolist()}
        self._reference = _Reference(self._features, self._bank, seed)
        self._yardstick = Yardstick(self._reference.distances(self._features[held_out]))

    def __call__(self, spectrograms: Iterable[Spectrogram]) -> Anomalies:
        parts, digests = self._measure(spectrograms)
        if not parts:
            shapes = (0,), (0,), (0, len(FINDINGS)), (0, GRID * GRID)
            return Anomalies(*(np.empty(shape, np.float32) for shape in shapes))
        features = Features.join(parts)
        with one_thread():
            distances = self._reference.distances(features)
        # A sample in the bank would find itself at no distance, far below anything on the scale.
        rows = np.array([self._bank_rows.get(digest, -1) for digest in digests])
        if (own := rows >= 0).any():
            for name, values in vars(self._held_out_bank[rows[own]]).items():
                getattr(distances, name)[own] = values
        return self._yardstick(distances, features.lost)

    @cached_property
    def _held_out_bank(self) -> Distances:
        features, parts = self._features, []
        for fifth in np.array_split(self._bank, round(1 / CALIBRATION_SHARE) - 1):
            others = np.setdiff1d(np.arange(len(features)), fifth)
            parts.append(_Reference(features, others, self._seed).distances(features[fifth]))
        return Distances.join(parts)

    def _measure(self, spectrograms: Iterable[Spectrogram]) -> tuple[list[Features], list[str]]:
        """The features in batches, and a digest of each sample's data."""
        if not isinstance(spectrograms, Iterable):
            raise InvalidError(f"give a list of spectrograms, not one {type(spectrograms).__name__}")
        digests = []

        def checked() -> Iterator[Spectrogram]:
            for each in spectrograms:
                if not isinstance(each, Spectrogram):
                    raise InvalidError(
                        f"expected a Spectrogram, not {type(each).__name__}; use Spectrogram.from_arrays"
                    )
                digests.append(data_digest(each.amplitude))
                yield each

        with one_thread():
            return [self._encoder.extract(reduce(batch)) for batch in batches(checked())], digests


class _Reference:
    """Some rows of the normal samples, to measure distances from."""

    def __init__(self, features: Features, rows: Indices, seed: int) -> None:
        # Every dimension is kept: an anomaly lies just where the normal samples hardly vary.
        self._scaling = Scaling.fit(features.measures[rows])
        self._normal = NormalSet.fit(features, self._scaling(features.measures), rows, seed)

    def distances(self, features: Features) -> Distances:
        return self._normal.distances(features, self._scaling(features.measures), np.arange(len(features)))
