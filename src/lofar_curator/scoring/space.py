"""The label-free space in which samples are compared, and its flat map."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lofar_curator.model.spectrogram import Floats
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.linear import Components, Scaling, nearest

DIMENSIONS = 256
MAPPED_EXACTLY = 3000


@dataclass(frozen=True)
class Space:
    """The principal components of the encoder's embedding and the fixed descriptors together."""

    scaling: Scaling
    components: Components

    @classmethod
    def fit(cls, features: Features) -> Self:
        scaling = Scaling.fit(features.measures)
        return cls(scaling, Components.fit(scaling(features.measures), DIMENSIONS))

    def points(self, features: Features) -> Floats:
        return self.components(self.scaling(features.measures))


def directions(points: Floats) -> Floats:
    """Half-whitened unit vectors, whose nearness says that two samples look alike."""
    evened = points / np.sqrt(points.std(0) + 1e-3)
    return np.asarray(evened / (np.linalg.norm(evened, axis=1, keepdims=True) + 1e-6), np.float32)


def flat_map(directions: Floats, seed: int) -> Floats:
    """(sample, 2), from 0 to 1. t-SNE places some thousands; the others go between their nearest of those."""
    from sklearn.manifold import TSNE

    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(directions))[:MAPPED_EXACTLY]
    places = directions[:, :2].copy()
    if len(np.unique(directions[chosen], axis=0)) > 10:
        layout = TSNE(perplexity=min(30, len(chosen) / 4), max_iter=500, random_state=seed)
        anchors = layout.fit_transform(directions[chosen])
        around = anchors[nearest(directions, directions[chosen], 3)[0]]
        places = np.median(around, axis=1) + rng.normal(0, 0.3, places.shape)
        places[chosen] = anchors
    return np.asarray((places - places.min(0)) / (np.ptp(places, axis=0) + 1e-6), np.float32)
