"""Sets of spectrograms whose right labels are known, and ways to plant wrong ones in them."""

import hashlib
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from lofar_curator.demo.simulator import CLASSES, mislabel, simulate_campaign
from lofar_curator.model.spectrogram import Spectrogram


@dataclass
class Case:
    name: str
    spectrograms: list[Spectrogram]
    observations: np.ndarray  # (sample,) integers
    truth: np.ndarray  # (sample, class) bool

    def read(self, rows: np.ndarray) -> list[Spectrogram]:
        return [self.spectrograms[row] for row in rows]

    def digest(self) -> str:
        """Of the data. A name and a seed stand for other spectrograms once the simulator has changed."""
        digest = hashlib.sha256()
        for spectrogram in self.spectrograms:
            digest.update(spectrogram.amplitude.tobytes())
        return digest.hexdigest()[:12]


def simulated(seed: int, observations: int = 60) -> Case:
    spectrograms, groups, truth = [], [], []
    for index, observation in enumerate(simulate_campaign(seed, observations)):
        spectrograms += [Spectrogram.from_arrays(amplitude) for amplitude in observation.amplitude]
        groups += [index] * len(observation.stations)
        truth += observation.truth
    return Case(f"simulated-{seed}", spectrograms, np.array(groups), _matrix(truth))


def callisto(archive: Path, seed: int, count: int = 1500) -> Case:
    """Real solar radio spectrograms, grouped by date. The class Empty stands for normal."""
    pictures = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            if found := re.search(r"/(Empty|TypeII|TypeIII)/.*_(\d{8})_.*\.png$", member.name):
                grey = np.asarray(Image.open(tar.extractfile(member)).convert("L"), np.float32)
                pictures[member.name] = (*found.groups(), grey)
    chosen = np.random.default_rng(seed).permutation(sorted(pictures))[:count]
    kinds, dates, greys = zip(*(pictures[name] for name in chosen), strict=True)
    return Case(
        f"callisto-{seed}",
        [Spectrogram.from_arrays(1 + grey.T) for grey in greys],
        np.unique(dates, return_inverse=True)[1],
        np.array(kinds)[:, None] == np.array(["TypeII", "TypeIII"]),
    )


def with_slips(truth: np.ndarray, seed: int, rate: float = 0.08) -> np.ndarray:
    """The simulator's own mistakes: a class missed, invented or mistaken for another."""
    labels = [frozenset(np.array(CLASSES)[row].tolist()) for row in truth]
    return _matrix(mislabel(labels, rate, seed))


def with_flips(truth: np.ndarray, seed: int, rate: float = 0.08) -> np.ndarray:
    """For sets with one class per sample: this share get another class, or normal, at random."""
    rng = np.random.default_rng(seed)
    options = truth.shape[1] + 1
    kinds = truth @ np.arange(1, options)
    flipped = rng.permutation(len(truth))[: round(rate * len(truth))]
    kinds[flipped] = (kinds[flipped] + rng.integers(1, options, len(flipped))) % options
    return kinds[:, None] == np.arange(1, options)


def with_wrong_observations(case: Case, seed: int, count: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """Labels with the usual slips and `count` observations wrong as a whole; and which those are.

    A class that most of an observation's stations show is missed or mistaken for another shared class.
    An observation that has no such class is given one.
    """
    rng = np.random.default_rng(seed)
    groups = np.unique(case.observations)
    shares = np.stack([case.truth[case.observations == group].mean(0) for group in groups])
    shared = np.flatnonzero(shares.max(0) > 0.5)
    labels, wrong = with_slips(case.truth, seed), rng.permutation(len(groups))[:count]
    for group in wrong:
        rows, common = case.observations == groups[group], shares[group].argmax()
        other = rng.choice(shared[shares[group, shared] < 0.5])
        if shares[group, common] > 0.5:
            labels[rows, other] |= labels[rows, common] & (rng.random() < 0.5)
            labels[rows, common] = False
        else:
            labels[rows, other] = True
    return labels, np.isin(np.arange(len(groups)), wrong)


def _matrix(labels: list[frozenset[str]]) -> np.ndarray:
    return np.array([[name in label for name in CLASSES] for label in labels])
