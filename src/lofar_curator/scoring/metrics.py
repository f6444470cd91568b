"""How well a score separates two kinds of sample."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, fbeta_score, precision_recall_curve, roc_auc_score

from lofar_curator.model.spectrogram import Doubles, Indices, Mask


@dataclass(frozen=True)
class Metrics:
    positives: int
    negatives: int
    auroc: float
    auprc: float
    f1: float
    f2: float


def assess(truth: Mask, scores: Doubles, folds: Indices) -> Metrics | None:
    """None unless there are samples of both kinds."""
    if truth.all() or not truth.any():
        return None
    f1, f2 = (float(fbeta_score(truth, decisions(truth, scores, folds, beta), beta=beta)) for beta in (1, 2))
    areas = float(roc_auc_score(truth, scores)), float(average_precision_score(truth, scores))
    return Metrics(int(truth.sum()), int((~truth).sum()), *areas, f1, f2)


def assess_always(positives: int, negatives: int) -> Metrics:
    """Of calling everything positive: the floor under the F-scores, which is high where positives abound."""
    share = positives / (positives + negatives)
    f1, f2 = ((1 + beta**2) * share / (beta**2 * share + 1) for beta in (1, 2))
    return Metrics(positives, negatives, 0.5, share, f1, f2)


def decisions(truth: Mask, scores: Doubles, folds: Indices, beta: float) -> Mask:
    """Each fold is cut at the threshold that gives the best F-beta on the other folds."""
    decided = np.zeros(len(truth), bool)
    for fold in np.unique(folds):
        tested = folds == fold
        if truth[~tested].any():
            precision, recall, thresholds = precision_recall_curve(truth[~tested], scores[~tested])
            merit = precision * recall / np.maximum(beta**2 * precision + recall, 1e-12)
            decided[tested] = scores[tested] >= thresholds[merit[:-1].argmax()]
    return decided
