"""Weighing the evidence for each class, and turning it into doubt about a label. Higher doubt is more suspect."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from lofar_curator.model.spectrogram import Doubles, Mask
from lofar_curator.scoring import votes
from lofar_curator.scoring.evidence import ANYWHERE, ELSEWHERE, Evidence
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.noise import ERROR_RATE, prior_noise

# How firmly a class's weights are held to the usual ones. A class with a handful of labels keeps them.
FIRMNESS = 5.0
# With fewer examples than this to go by, the evidence for a class counts for nothing either way.
FEWEST_EXAMPLES = 3


def class_logits(evidence: Evidence, labelling: Labelling) -> Doubles:
    """(sample, class): the log odds that each class is present, from everything but the sample's own label."""
    head, seen_elsewhere = _head(evidence, labelling), _seen_elsewhere(labelling)
    expected = expit(logit(labelling.prevalence) + head[:, ELSEWHERE])
    return _weigh(
        labelling,
        _seen_enough(labelling),
        (0.6, head[:, ANYWHERE]),
        (0.5, head[:, ELSEWHERE] * seen_elsewhere),
        (0.15, votes.neighbour_vote(evidence, labelling, ANYWHERE)),
        (0.4, 5 * votes.linear_vote(evidence.directions, labelling)),
        (0.2, votes.observation_vote(labelling)),
        (0.1, 5 * votes.observation_surplus(expected, labelling)),
        (0.3, _strangeness(evidence)),
    )


def outside_logits(evidence: Evidence, labelling: Labelling) -> Doubles:
    """As `class_logits`, but deaf to the sample's whole observation, which may be wrong as one.

    Its weights are not fitted: a class may occur in so few observations that a wrong one would bend them.
    """
    head = _head(evidence, labelling)[:, ELSEWHERE]
    neighbours = votes.neighbour_vote(evidence, labelling, ELSEWHERE)
    return np.asarray(
        logit(labelling.prevalence) + 0.9 * head + 0.2 * neighbours + 0.5 * _strangeness(evidence)
    )


def outside_doubt(logits: Doubles, labelling: Labelling) -> Doubles:
    """(sample, class): the chance that the label is wrong, by `outside_logits`.

    A class often looks new in a new observation, so it takes more to doubt its presence than its absence.
    """
    return np.asarray(
        expit(np.where(labelling.classes, -logits - 2.5, logits - 1)) * _seen_elsewhere(labelling)
    )


def objections(logits: Doubles, labelling: Labelling) -> Doubles:
    """(sample, class): the log odds that the label is wrong about each class."""
    odds = prior_noise(labelling).odds_of_class(logits, labelling.classes)
    against = np.where(labelling.classes, -odds, odds)
    return np.where(_seen_enough(labelling), against, np.minimum(against, logit(ERROR_RATE)))


def novelty(evidence: Evidence, labelling: Labelling) -> Doubles:
    """(sample,): the log odds that a normal label hides something for which there is no class. At most even."""
    return np.where(labelling.normal, np.minimum(evidence.anomaly - 8.0, 0), -np.inf)


def sample_doubt(objections: Doubles) -> Doubles:
    """(sample,): the chance that the label is wrong about any class."""
    return np.asarray(-np.expm1(-np.logaddexp(0, objections).sum(1)))


def _head(evidence: Evidence, labelling: Labelling) -> Doubles:
    """Relative to each class's prevalence. A class that is newer than the head gets no opinion from it."""
    return np.asarray(np.nan_to_num(evidence.head - logit(labelling.prevalence)))


def _seen_enough(labelling: Labelling) -> Mask:
    """(sample, class): whether the other samples hold enough examples of the class."""
    return np.asarray(labelling.classes.sum(0) - labelling.classes >= FEWEST_EXAMPLES)


def _seen_elsewhere(labelling: Labelling) -> Mask:
    """(sample, class): whether other observations hold enough examples of the class."""
    carriers = labelling.by_observation(labelling.classes.astype(np.float64))
    return np.asarray(carriers.sum(0) - carriers[labelling.observations] >= FEWEST_EXAMPLES)


def _strangeness(evidence: Evidence) -> Doubles:
    """(sample, 1). Whatever the class, a sample that looks like the normal ones is unlikely to have it."""
    return np.clip(evidence.anomaly.astype(np.float64), -1, 3)[:, None] - 2


def _weigh(labelling: Labelling, trusted: Mask, *signals: tuple[float, Doubles]) -> Doubles:
    """Fit each class a weight for each (usual weight, signal), allowing for wrong labels.

    Where (sample, class) is not `trusted`, the result is the class's prevalence.
    """
    usual = np.array([0, *(weight for weight, _ in signals)])
    ones = trusted.astype(np.float64)
    stacked = np.stack([ones.T, *((ones * signal).T for _, signal in signals)], axis=2)
    base = logit(labelling.prevalence)[:, None]
    design, given = stacked[:, labelling.known], labelling.classes[labelling.known].T
    missed, invented = (rate[:, None] for rate in prior_noise(labelling))
    firmness = np.array([0.5, *[FIRMNESS] * len(signals)])

    def cost(flat: Doubles) -> tuple[float, Doubles]:
        shift = flat.reshape(-1, len(usual))
        present = expit(base + (design @ (usual + shift)[..., None])[..., 0])
        labelled = invented + present * (1 - missed - invented)
        signed_chance = np.where(given, labelled, labelled - 1)
        slope = -(1 - missed - invented) * present * (1 - present) / signed_chance
        gradient = (slope[:, None] @ design)[:, 0] + firmness * shift
        return -np.log(np.abs(signed_chance)).sum() + (firmness * shift**2).sum() / 2, gradient.ravel()

    shifts = np.zeros((len(stacked), len(usual)))
    if shifts.size:
        fitted = minimize(cost, shifts.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 40})
        shifts = fitted.x.reshape(shifts.shape)
    return np.asarray(base + (stacked @ (usual + shifts)[..., None])[..., 0]).T
