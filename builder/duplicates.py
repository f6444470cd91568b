"""Finding samples that hold the same recording, without comparing all pairs."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from pykdtree.kdtree import KDTree

from lofar_curator.builder import likeness
from lofar_curator.model.fingerprints import FINGERPRINT_LENGTH
from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.records import Sample, StoredArray
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.store import Store
from lofar_curator.workspace import Workspace

Node = TypeVar("Node", bound=Hashable)

NEIGHBOURS = 3
# Root-mean-square differences of fingerprints. Beyond the first, no pair is looked at. Beyond the second,
# two stations that were ingested together are not, because they came by the same route.
WIDE_RADIUS, NARROW_RADIUS = 0.02, 0.002
POINTING_RADIUS, POINTING_CANDIDATES = 0.1, 80
PROJECTED_AXES = 12
# Among many look-alikes, a copy is much nearer than the rest.
CLOSENESS = 0.6


def duplicate_groups(
    workspace: Workspace, samples: Sequence[Sample], progress: Progress = silent
) -> list[list[Sample]]:
    """Groups of two or more. Samples that are wholly missing are no one's duplicate."""
    by_digest: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.array.missing_share < 1:
            by_digest[sample.array.digest].append(sample)
    distinct = [copies[0] for copies in by_digest.values()]
    pairs = _candidate_pairs(
        distinct, _fingerprints(workspace.store, [each.array for each in distinct], progress)
    )

    links = [(digest, digest) for digest, copies in by_digest.items() if len(copies) > 1]
    # Not on threads: most comparisons are so short that handing the GIL to and fro triples their time.
    for done, pair in enumerate(workspace.store.releasing(pairs), start=1):
        if likeness.same_recording(*map(workspace.spectrogram, pair)):
            links.append((pair[0].array.digest, pair[1].array.digest))
        progress("Comparing look-alikes", done, len(pairs))
    return [[sample for digest in digests for sample in by_digest[digest]] for digests in connected(links)]


def connected(links: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """The groups of things that these links join."""
    group_of: dict[Node, list[Node]] = {}
    for link in links:
        larger, smaller = sorted((group_of.setdefault(node, [node]) for node in link), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            group_of.update(dict.fromkeys(smaller, larger))
    return list({id(group): group for group in group_of.values()}.values())


def _candidate_pairs(samples: Sequence[Sample], fingerprints: Floats) -> list[tuple[Sample, Sample]]:
    if len(samples) < 2:
        return []
    origins = np.unique([f"{each.array.block} {each.sheet.id}" for each in samples], return_inverse=True)[1]
    pairs = {
        pair
        for kind in fingerprints.swapaxes(0, 1)
        for pair in _near(kind, origins, WIDE_RADIUS, 4 * NEIGHBOURS, CLOSENESS)
    }
    # A pointing that is here at two sizes has probably come by two routes, so it gets a wider search.
    pointings = defaultdict(list)
    for index, sample in enumerate(samples):
        pointings[sample.observation, sample.sheet.name.sap].append(index)
    for members in pointings.values():
        sizes = [samples[index].array.n_times * samples[index].array.n_frequencies for index in members]
        if len(set(sizes)) > 1:
            found = _near(fingerprints[members, 0], np.array(sizes), POINTING_RADIUS, POINTING_CANDIDATES)
            pairs.update((members[first], members[second]) for first, second in found)
    return [(samples[first], samples[second]) for first, second in sorted(pairs)]


def _near(
    points: Floats, origins: Indices, radius: float, candidates: int, closeness: float = 1
) -> list[tuple[int, int]]:
    """Each point with its nearest few, as ascending pairs of indices.

    They must lie within `closeness` times the distance of the furthest of the `candidates`.
    """
    # A tree is only quick in few dimensions, so it searches the principal axes. That never adds distance.
    centred = points - points.mean(axis=0)
    projected = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -PROJECTED_AXES:]
    scale = math.sqrt(FINGERPRINT_LENGTH)
    reach = radius / closeness * scale
    _, nearest = KDTree(projected).query(projected, candidates, eps=0.2, distance_upper_bound=reach)
    distances = np.full(nearest.shape, np.inf)
    for rank, others in enumerate(nearest.T):
        found = np.flatnonzero(others < len(points))
        distances[found, rank] = np.linalg.norm(points[found] - points[others[found]], axis=1) / scale
    others, own = np.minimum(nearest, len(points) - 1), np.arange(len(points))[:, None]
    widest = np.clip(closeness * distances.max(axis=1, keepdims=True), NARROW_RADIUS, radius)
    distances[
        (others == own) | (distances > np.where(origins[own] == origins[others], NARROW_RADIUS, widest))
    ] = np.inf
    rows, ranks = np.nonzero((distances < np.inf) & (distances.argsort(kind="stable").argsort() < NEIGHBOURS))
    return [(min(pair), max(pair)) for pair in zip(rows.tolist(), others[rows, ranks].tolist(), strict=True)]


def _fingerprints(store: Store, arrays: Sequence[StoredArray], progress: Progress) -> Floats:
    found = np.empty((len(arrays), 2, FINGERPRINT_LENGTH), np.float32)
    for done, index in enumerate(sorted(range(len(arrays)), key=lambda index: arrays[index].block), start=1):
        found[index] = store.fingerprints(arrays[index])
        progress("Looking for duplicates", done, len(arrays))
    return found
