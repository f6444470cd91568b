"""From features and labels to evidence: the slow half of scoring, which needs PyTorch."""

import numpy as np

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.scoring import anomaly, head
from lofar_curator.scoring.evidence import ANYWHERE, ELSEWHERE, NEIGHBOURS, Evidence
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.linear import nearest, vicinities
from lofar_curator.scoring.space import Space, directions


def gather(features: Features, labelling: Labelling, seed: int = 0, progress: Progress = silent) -> Evidence:
    """No sample's evidence comes from a model that was fitted to its own label."""
    points, normal = Space.fit(features).points(features), anomaly.normal_rows(labelling)
    foldings = [labelling.sample_folds(seed), labelling.observation_folds(seed)]
    distances = anomaly.held_out_distances(features, points, normal, foldings[1], seed, progress)
    anomalies = anomaly.Yardstick(distances[normal])(distances, features.lost)
    inputs = head.head_inputs(features, labelling.observations)
    logits = head.held_out_logits(inputs, labelling, foldings, seed, progress)
    unit = directions(points)
    neighbours = _labelled_neighbours(unit, labelling, seed)
    return Evidence(unit, *neighbours, logits, anomalies.score, anomalies.flatline, anomalies.heat)


def _labelled_neighbours(unit: Floats, labelling: Labelling, seed: int) -> tuple[Indices, Floats]:
    """(sample, 2, neighbour): the nearest labelled samples, anywhere and in other observations."""
    rows = np.full((len(unit), 2, NEIGHBOURS), -1)
    distances = np.full(rows.shape, np.inf, np.float32)
    for members, known in vicinities(unit, np.flatnonzero(labelling.known), seed):
        for scope, groups in ((ANYWHERE, np.arange(len(unit))), (ELSEWHERE, labelling.observations)):
            found, gaps = nearest(unit[members], unit[known], NEIGHBOURS, (groups[members], groups[known]))
            rows[members, scope, : found.shape[1]] = np.where(np.isfinite(gaps), known[found], -1)
            distances[members, scope, : found.shape[1]] = gaps
    return rows, distances
