"""The scorer beside simpler methods, each tested on observations whose labels it has not seen."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Doubles, Floats, Indices
from lofar_curator.scoring import anomaly, head
from lofar_curator.scoring.encoder import WIDTHS, Encoder
from lofar_curator.scoring.features import GRID, Features, Halves, Inputs
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.linear import standardised
from lofar_curator.scoring.measuring import Reader, draw, read_inputs
from lofar_curator.scoring.metrics import Metrics, assess
from lofar_curator.scoring.outliers import BANK_SIZE
from lofar_curator.scoring.settings import Training
from lofar_curator.scoring.space import Space
from lofar_curator.scoring.training import train

ANY_ANOMALY = "any anomaly"
HEAD = "class head"
TIMED_SAMPLES = 600


@dataclass(frozen=True)
class Method:
    """`scores` are higher for anomalies. `seconds` is all that it took, except for training an encoder."""

    name: str
    scores: Doubles
    seconds: float


@dataclass(frozen=True)
class Result:
    """Detecting sets a class against the normal samples. Classifying sets it against all other samples."""

    method: str
    task: str
    target: str
    metrics: Metrics
    ms_per_sample: float


@dataclass(frozen=True)
class Comparison:
    labelling: Labelling
    folds: Indices
    methods: list[Method]
    chances: Doubles  # (sample, class), from the head

    def results(self, names: Sequence[str]) -> list[Result]:
        """Class by class, and then for any anomaly."""
        labelling = self.labelling
        classes = list(zip(names, labelling.classes.T, strict=True))
        learnt = next(method for method in self.methods if method.name == HEAD)
        trials = [
            (replace(learnt, scores=chances), "classify", name, truth, labelling.known)
            for (name, truth), chances in zip(classes, self.chances.T, strict=True)
        ] + [
            (method, "detect", name, truth, truth | labelling.normal)
            for name, truth in [*classes, (ANY_ANOMALY, labelling.anomalous)]
            for method in self.methods
        ]
        return [
            Result(method.name, task, name, metrics, 1e3 * method.seconds / len(rows))
            for method, task, name, truth, rows in trials
            if (metrics := assess(truth[rows], method.scores[rows], self.folds[rows]))
        ]


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()

    def lap(self) -> float:
        started, self._last = self._last, time.perf_counter()
        return self._last - started


def compare(
    read: Reader, labelling: Labelling, encoder: Encoder, seed: int = 0, progress: Progress = silent
) -> Comparison:
    """Cross-validate over whole observations. Every sample must have a label."""
    count, folds = len(labelling.known), labelling.observation_folds(seed)

    rows, watch = np.arange(count), Stopwatch()
    means = np.array([np.nan_to_num(each.amplitude).mean(dtype=np.float64) for each in read(rows)])
    methods = [Method("pixel mean", np.abs(means - np.median(means[labelling.normal])), watch.lap())]
    features, untrained_patches, measuring = _measure_both(read, count, encoder, seed, progress)
    watch.lap()
    descriptors = standardised(features.changes)
    for name, model in (("isolation forest", _isolation), ("LOF", _local_outliers)):
        methods.append(Method(name, _held_out(model, descriptors, labelling, folds), measuring + watch.lap()))
    del descriptors
    points = Space.fit(features).points(features)

    def detect(features: Features) -> anomaly.Anomalies:
        distances = anomaly.held_out_distances(features, points, labelling.normal, folds, seed, progress)
        return anomaly.Yardstick(distances[labelling.normal])(distances, features.lost)

    found = detect(features)
    searching = watch.lap()
    untrained = detect(replace(features, patches=untrained_patches))
    del untrained_patches
    watch.lap()
    inputs = head.head_inputs(features, labelling.observations)
    logits = head.held_out_logits(inputs, labelling, [folds], seed, progress)[:, 0].astype(np.float64)
    learning = watch.lap()
    any_class = np.log(np.logaddexp(0, logits).sum(1) + 1e-12)
    methods += [
        Method("untrained + KNN", untrained.patch.astype(np.float64), measuring + searching),
        Method("SSL + KNN", found.patch.astype(np.float64), measuring + searching),
        Method("anomaly score", found.score.astype(np.float64), measuring + searching),
        Method(HEAD, any_class, measuring + learning),
        Method("head + anomaly score", any_class + 0.5 * found.score, measuring + searching + learning),
    ]
    return Comparison(labelling, folds, methods, expit(logits))


def _measure_both(
    read: Reader, count: int, encoder: Encoder, seed: int, progress: Progress
) -> tuple[Features, Halves, float]:
    """In one pass: the features by `encoder`, an untrained encoder's patches, and the seconds for the first.

    The two share that pass's threads, so the time is taken on a part of the samples beforehand.
    """
    watch, timed = Stopwatch(), []
    for inputs in read_inputs(read, draw(count, TIMED_SAMPLES, seed), "Timing", progress):
        encoder.extract(inputs)
        timed.append(inputs)
    seconds = watch.lap() * count / sum(map(len, timed))
    untrained = train(Inputs.join(timed), Training(steps=0, seed=seed))  # It needs data to normalise by.
    rows, patches = np.arange(count), np.empty((count, GRID * GRID, WIDTHS[-1]), np.float16)

    def parts() -> Iterator[Features]:
        done = 0
        for inputs in read_inputs(read, rows, "Encoding spectrograms", progress):
            patches[done : done + len(inputs)] = untrained.extract(inputs).patches
            done += len(inputs)
            yield encoder.extract(inputs)

    return Features.collect(parts(), rows), patches, seconds


def _held_out(
    model: Callable[[Floats, Floats], Doubles], rows: Floats, labelling: Labelling, folds: Indices
) -> Doubles:
    scores = np.zeros(len(rows))
    for fold in np.unique(folds):
        if len(normal := np.flatnonzero(labelling.normal & (folds != fold))) > 1:
            some = normal[draw(len(normal), BANK_SIZE, seed=0)]  # As many as the scorer's own bank holds.
            scores[folds == fold] = model(rows[some], rows[folds == fold])
    return scores


def _isolation(normal: Floats, tested: Floats) -> Doubles:
    return -np.asarray(IsolationForest(random_state=0).fit(normal).score_samples(tested))


def _local_outliers(normal: Floats, tested: Floats) -> Doubles:
    model = LocalOutlierFactor(min(20, len(normal) - 1), novelty=True)
    return -np.asarray(model.fit(normal).score_samples(tested))
