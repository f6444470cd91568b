"""The scorer's accuracy beside the peer's, cleanlab on DINOv2-small. `scoring_speed.py` has the timings.

python -m benchmarks.scoring [--callisto ARCHIVE] [--objective NAME] [--seeds 101 102 103]

The scorer was tuned on seeds 1 and 2. The peer gets the regularisation that suits it best on each test.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks import scoring_cases as cases
from benchmarks import scoring_peer as peer
from benchmarks.measure import row, table
from benchmarks.scoring_cases import Case
from lofar_curator.scoring import Encoder, Objective, Training
from lofar_curator.scoring.comparison import ANY_ANOMALY, compare
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.gathering import gather
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.measuring import measure
from lofar_curator.scoring.ranking import Ranker

SEEDS = (101, 102, 103)
CACHE = Path("build/peer")
PEER_STRENGTHS = (0.003, 0.01, 0.03, 0.1)

Figures = dict[str, float]


def labelled(case: Case, labels: np.ndarray) -> Labelling:
    return Labelling(labels, np.ones(len(labels), bool), case.observations)


def rank(case: Case, features: Features, labels: np.ndarray) -> Ranker:
    labelling = labelled(case, labels)
    return Ranker(gather(features, labelling), labelling, [str(column) for column in range(labels.shape[1])])


def wrong_samples(case: Case, features: Features, embeddings: np.ndarray, labels: np.ndarray) -> Figures:
    wrong = (labels != case.truth).any(1)
    theirs = (peer.doubt(embeddings, labels, strength) for strength in PEER_STRENGTHS)
    return {
        "ours": average_precision_score(wrong, rank(case, features, labels).doubt),
        "peer": max(average_precision_score(wrong, doubt) for doubt in theirs),
    }


def wrong_observations(case: Case, features: Features, embeddings: np.ndarray, seed: int) -> Figures:
    labels, wrong = cases.with_wrong_observations(case, seed)
    ours = rank(case, features, labels).observations([str(group) for group in range(len(wrong))])
    figures = {"ours": average_precision_score(wrong, [each.doubt for each in ours])}
    for name, groups in (("peer", None), ("peer, folds by observation", case.observations)):
        theirs = (peer.doubt(embeddings, labels, strength, groups) for strength in PEER_STRENGTHS)
        figures[name] = max(
            average_precision_score(wrong, np.bincount(case.observations, each)) for each in theirs
        )
    return figures


def detection(case: Case, encoder: Encoder) -> dict[str, Figures]:
    """On right labels, with an encoder that was trained on another campaign."""
    comparison = compare(case.read, labelled(case, case.truth), encoder)
    names = [str(column) for column in range(case.truth.shape[1])]
    overall = [each for each in comparison.results(names) if each.target == ANY_ANOMALY]
    return {
        "Detection F2": {each.method: each.metrics.f2 for each in overall},
        "Detection AUROC": {each.method: each.metrics.auroc for each in overall},
    }


def simulated_trial(seed: int, training: Training, other: Encoder, cache: Path) -> dict[str, Figures]:
    case = cases.simulated(seed)
    embeddings = peer.embed_once(case, cache)
    _, features = measure(case.read, len(case.truth), training)
    return {
        "8% wrong labels, AP": wrong_samples(case, features, embeddings, cases.with_slips(case.truth, seed)),
        "5 of 60 wrong observations, AP": wrong_observations(case, features, embeddings, seed),
        **detection(case, other),
    }


def callisto_trial(archive: Path, seed: int, training: Training, cache: Path) -> dict[str, Figures]:
    """Bursts of one day are mostly of one type, which the scorer uses; so it also runs without the dates."""
    case = cases.callisto(archive, seed)
    embeddings = peer.embed_once(case, cache)
    _, features = measure(case.read, len(case.truth), training)
    undated = replace(case, observations=np.arange(len(case.truth)))
    labels = cases.with_flips(case.truth, seed)
    return {
        f"e-CALLISTO {name}, 8% flipped, AP": wrong_samples(variant, features, embeddings, labels)
        for name, variant in (("by date", case), ("without dates", undated))
    }


def report(title: str, trials: list[dict[str, Figures]]) -> None:
    values = defaultdict(list)
    for trial in trials:
        for test, figures in trial.items():
            for method, value in figures.items():
                values[test, method].append(value)
    table(title, "Test", "Method", "Mean", "Each")
    for (test, method), found in values.items():
        row(test, method, f"{np.mean(found):.3f}", " ".join(f"{value:.3f}" for value in found))


def run(seeds=SEEDS, objective=Objective.CONTRASTIVE, callisto=None, cache=CACHE) -> None:
    training = Training(objective)
    if seeds:
        elsewhere = cases.simulated(100)
        other, _ = measure(elsewhere.read, len(elsewhere.truth), training)
        del elsewhere
        report("Scoring", [simulated_trial(seed, training, other, cache) for seed in seeds])
    if callisto:
        report("Scoring real data", [callisto_trial(callisto, SEEDS[0], training, cache)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="*", default=SEEDS)
    parser.add_argument("--objective", type=Objective, choices=list(Objective), default=Objective.CONTRASTIVE)
    parser.add_argument("--callisto", type=Path, help="the e-CALLISTO archive, with folders by burst type")
    parser.add_argument("--cache", type=Path, default=CACHE, help="for the peer's embeddings")
    run(**vars(parser.parse_args()))
