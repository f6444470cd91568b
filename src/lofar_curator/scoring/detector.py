"""Scoring new spectrograms against a fixed set of normal ones, without a workspace or any training."""

from collections.abc import Iterable

import numpy as np

from lofar_curator.errors import InvalidError
from lofar_curator.model.spectrogram import Spectrogram
from lofar_curator.scoring.anomaly import FEWEST_NORMALS, Anomalies, NormalSet, combine
from lofar_curator.scoring.encoder import Encoder
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.inputs import one_thread, prepare
from lofar_curator.scoring.space import Space

CALIBRATION_SHARE = 0.2


class Detector:
    """The last fifth of `normal` is held out to set the scale.

    Give it in order of observation. The scale is only as good as that fifth, so give some hundreds.
    """

    def __init__(self, encoder: Encoder, normal: Iterable[Spectrogram], seed: int = 0) -> None:
        self._encoder = encoder
        features = self._measure(normal, FEWEST_NORMALS)
        bank, held_out = np.split(np.arange(len(features)), [round(len(features) * (1 - CALIBRATION_SHARE))])
        # Every dimension is kept: an anomaly lies just where the normal samples hardly vary.
        self._space = Space.fit(features[bank], dimensions=None)
        points = self._space.points(features)
        self._normal = NormalSet.fit(features, points, bank, seed)
        self._usual = self._normal.distances(features, points, held_out)

    def __call__(self, spectrograms: Iterable[Spectrogram]) -> Anomalies:
        with one_thread():
            features = self._measure(spectrograms, 1)
            distances = self._normal.distances(
                features, self._space.points(features), np.arange(len(features))
            )
        return combine(distances, features.lost, self._usual)

    def _measure(self, spectrograms: Iterable[Spectrogram], fewest: int) -> Features:
        parts = [self._encoder.extract(batch) for batch in prepare(spectrograms)]
        if (given := sum(map(len, parts))) < fewest:
            raise InvalidError(f"{given} spectrograms are too few; it takes at least {fewest}")
        return Features.join(parts)
