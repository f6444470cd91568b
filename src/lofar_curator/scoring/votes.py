"""What the current labels of other samples say about each one. Quick enough to redo after every edit.

Each function returns (sample, class), and none reads a sample's own label.
"""

import numpy as np
from scipy.special import logit

from lofar_curator.model.spectrogram import Doubles, Floats
from lofar_curator.scoring.evidence import Evidence
from lofar_curator.scoring.labelling import Labelling

REACH = 0.1  # a neighbour this much further than the nearest counts 1/e as much
RIDGE = 1.0


def neighbour_vote(evidence: Evidence, labelling: Labelling, scope: int) -> Doubles:
    """The log odds of each class among the nearest labelled samples."""
    rows = evidence.neighbours[:, scope]
    usable = (rows >= 0) & labelling.known[rows]
    distances = np.where(usable, evidence.distances[:, scope], 100)
    weights = usable * np.exp((distances.min(1, keepdims=True) - distances) / REACH)
    votes = np.einsum("sn,snc->sc", weights, labelling.classes[rows])
    return _log_odds(votes, weights.sum(1, keepdims=True), labelling)


def observation_vote(labelling: Labelling) -> Doubles:
    """The log odds of each class among the other samples of the observation."""
    return _log_odds(*_among_others(labelling.classes.astype(np.float64), labelling), labelling)


def observation_surplus(chances: Doubles, labelling: Labelling) -> Doubles:
    """How much more often the observation's other samples carry each class than `chances` expects."""
    surplus, others = _among_others(labelling.classes - chances, labelling)
    return surplus / (others + 2)


def linear_vote(directions: Floats, labelling: Labelling) -> Doubles:
    """Leave-one-out ridge regression, in closed form. It knows labels and classes that the head has not seen."""
    known = labelling.known
    design = np.column_stack([directions, np.ones(len(directions), np.float32)])
    taught = design[known]
    targets = ((labelling.classes - labelling.prevalence) * known[:, None]).astype(np.float32)
    solved = design @ np.linalg.inv(taught.T @ taught + RIDGE * np.eye(design.shape[1])).astype(np.float32)
    leverage = (np.vecdot(solved, design) * known)[:, None]
    return np.asarray((solved @ (design.T @ targets) - leverage * targets) / (1 - leverage), np.float64)


def _among_others(values: Doubles, labelling: Labelling) -> tuple[Doubles, Doubles]:
    """The sum of `values` over the other known samples of each sample's observation, and their number."""
    own = labelling.known[:, None]
    sums = labelling.by_observation(values)[labelling.observations] - own * values
    return sums, labelling.sizes[labelling.observations] - own


def _log_odds(votes: Doubles, total: Doubles, labelling: Labelling) -> Doubles:
    """Relative to the class's prevalence, which also stands in for votes where there are few."""
    prior = labelling.prevalence
    return np.asarray(logit((votes + 0.5 * prior) / (total + 0.5)) - logit(prior))
