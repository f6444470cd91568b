"""How labels go wrong: a class that is there is missed, or one that is not there is invented."""

from typing import NamedTuple

import numpy as np

from lofar_curator.model.spectrogram import Doubles, Mask
from lofar_curator.scoring.labelling import Labelling

ERROR_RATE = 0.06


class Noise(NamedTuple):
    """For each class, the chance that it is missed where it is present, and invented where it is absent."""

    missed: Doubles
    invented: Doubles

    def odds_of_class(self, logits: Doubles, given: Mask) -> Doubles:
        """The log odds that each class is present, once the label has been heard as well."""
        for_it = np.log((1 - self.missed) / self.invented)
        against_it = np.log(self.missed / (1 - self.invented))
        return logits + np.where(given, for_it, against_it)


def prior_noise(labelling: Labelling) -> Noise:
    """What to assume before looking at the data. Most of a class's labels must be right, however rare it is."""
    prevalence = labelling.prevalence
    invented = np.minimum(ERROR_RATE / max(len(prevalence), 1), prevalence / 3)
    return Noise(np.full(len(prevalence), ERROR_RATE), invented)
