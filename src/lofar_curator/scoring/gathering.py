"""From features and labels to evidence: the slow half of scoring, which needs PyTorch."""

import numpy as np

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.scoring import anomaly, head
from lofar_curator.scoring.evidence import NEIGHBOURS, Evidence
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.linear import nearest
from lofar_curator.scoring.space import Space, directions


def gather(features: Features, labelling: Labelling, seed: int = 0, progress: Progress = silent) -> Evidence:
    """No sample's evidence comes from a model that was fitted to its own label."""
    points, normal = Space.fit(features).points(features), anomaly.normal_rows(labelling)
    foldings = [labelling.sample_folds(seed), labelling.observation_folds(seed)]
    distances = anomaly.held_out_distances(features, points, normal, foldings[1], seed, progress)
    anomalies = anomaly.combine(distances, features.lost, distances[normal])
    inputs = head.head_inputs(features, labelling.observations)
    logits = head.held_out_logits(inputs, labelling, foldings, seed, progress)
    unit = directions(points)
    groupings = (np.arange(len(unit)), labelling.observations)
    rows, gaps = zip(*(_labelled_neighbours(unit, labelling, groups) for groups in groupings), strict=True)
    return Evidence(
        unit,
        np.stack(rows, 1),
        np.stack(gaps, 1),
        logits,
        anomalies.score,
        anomalies.flatline,
        anomalies.heat,
    )


def _labelled_neighbours(unit: Floats, labelling: Labelling, groups: Indices) -> tuple[Indices, Floats]:
    """The nearest labelled samples of other groups."""
    rows = np.full((len(unit), NEIGHBOURS), -1)
    distances = np.full(rows.shape, np.inf, np.float32)
    if len(known := np.flatnonzero(labelling.known)):
        found, gaps = nearest(unit, unit[known], NEIGHBOURS, (groups, groups[known]))
        rows[:, : found.shape[1]] = np.where(np.isfinite(gaps), known[found], -1)
        distances[:, : found.shape[1]] = gaps
    return rows, distances
