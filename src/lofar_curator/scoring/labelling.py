"""The labels as arrays, and the folds that keep a label from vouching for itself."""

from dataclasses import dataclass

import numpy as np

from lofar_curator.model.spectrogram import Doubles, Indices, Mask

FOLDS = 6


@dataclass(frozen=True)
class Labelling:
    """
    classes       bool (sample, class); a known row without any is normal, and an unknown row has none
    known         bool (sample,): false where there is no label to learn from or to doubt
    observations  (sample,): integers from 0
    """

    classes: Mask
    known: Mask
    observations: Indices

    @property
    def anomalous(self) -> Mask:
        return self.known & self.classes.any(1)

    @property
    def normal(self) -> Mask:
        return self.known & ~self.classes.any(1)

    @property
    def prevalence(self) -> Doubles:
        """(class,): the share of the labels that have each class; never quite 0 or 1."""
        return np.asarray((self.classes[self.known].sum(0) + 0.5) / (self.known.sum() + 1))

    def by_observation(self, values: Doubles) -> Doubles:
        """(observation, column): the sums of (sample, column) values over each observation's known samples."""
        sums = np.zeros((self.observations.max() + 1, values.shape[1]))
        np.add.at(sums, self.observations[self.known], values[self.known])
        return sums

    @property
    def sizes(self) -> Doubles:
        """(observation, 1): how many known samples each has."""
        return self.by_observation(np.ones((len(self.known), 1)))

    def sample_folds(self, seed: int) -> Indices:
        """Folds that spread each label evenly, so that even a rare class is always in the training part."""
        shuffled = np.random.default_rng(seed).permutation(len(self.known))
        order = np.lexsort((shuffled, self.observations, *self.classes.T, self.known))
        return np.argsort(order) % FOLDS

    def observation_folds(self, seed: int) -> Indices:
        """Folds of whole observations, each placed where its labels are scarcest. One observation is split."""
        if not self.observations.any():
            return self.sample_folds(seed)
        counts = self.by_observation(np.column_stack([self.classes, self.normal]).astype(np.float64))
        counts = np.column_stack([counts, np.bincount(self.observations)])
        shares = counts / np.maximum(counts.sum(0), 1)
        shuffled = np.random.default_rng(seed).permutation(len(shares))
        held, fold_of = np.zeros((FOLDS, shares.shape[1])), np.zeros(len(shares), np.intp)
        for observation in shuffled[np.argsort(-shares[shuffled].max(1), kind="stable")]:
            fold_of[observation] = fold = (held @ shares[observation]).argmin()
            held[fold] += shares[observation]
        return fold_of[self.observations]
