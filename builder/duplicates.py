"""Finding samples that hold the same recording, without comparing all pairs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from lofar_curator.builder import likeness
from lofar_curator.builder.threads import map_samples
from lofar_curator.errors import CuratorError
from lofar_curator.files import placing
from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.records import Sample, StoredArray
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.workspace import Workspace

Node = TypeVar("Node", bound=Hashable)

NEIGHBOURS = 3
# Root-mean-square differences of fingerprints. Beyond the first, no pair is looked at. Beyond the second,
# two stations that were ingested together are not, because they came by the same route.
WIDE_RADIUS, NARROW_RADIUS = 0.02, 0.002
POINTING_RADIUS, POINTING_CANDIDATES = 0.1, 80
PROJECTED_AXES = 12
CACHE_FILE = "fingerprints-1.npz"


def duplicate_groups(
    workspace: Workspace, samples: Sequence[Sample], progress: Progress = silent
) -> list[list[Sample]]:
    """Groups of two or more. Samples that are wholly missing are no one's duplicate."""
    by_digest: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.array.missing_share < 1:
            by_digest[sample.array.digest].append(sample)
    distinct = [copies[0] for copies in by_digest.values()]
    pairs = _candidate_pairs(distinct, _fingerprints(workspace, [each.array for each in distinct], progress))

    def is_same(pair: tuple[Sample, Sample]) -> bool:
        return likeness.same_recording(*map(workspace.spectrogram, pair))

    links = [(digest, digest) for digest, copies in by_digest.items() if len(copies) > 1]
    for done, (pair, same) in enumerate(
        zip(pairs, map_samples(is_same, pairs, workspace.store), strict=True), start=1
    ):
        links += [(pair[0].array.digest, pair[1].array.digest)] * same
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
        for pair in _near(kind, origins, WIDE_RADIUS, 4 * NEIGHBOURS)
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


def _near(points: Floats, origins: Indices, radius: float, candidates: int) -> list[tuple[int, int]]:
    """Each point with its nearest few, as ascending pairs of indices."""
    from scipy.spatial import KDTree  # Slow to import, and of no use to the rest of the builder.

    # A tree is only quick in few dimensions, so it searches the principal axes. That never adds distance.
    centred = points - points.mean(axis=0)
    projected = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -PROJECTED_AXES:]
    scale = np.sqrt(likeness.FINGERPRINT_LENGTH)
    _, nearest = KDTree(projected).query(projected, candidates, eps=0.2, distance_upper_bound=radius * scale)
    distances = np.full(nearest.shape, np.inf)
    for rank, others in enumerate(nearest.T):
        own = np.flatnonzero((others < len(points)) & (others != np.arange(len(points))))
        apart = np.linalg.norm(points[own] - points[others[own]], axis=1) / scale
        limit = np.where(origins[own] == origins[others[own]], NARROW_RADIUS, radius)
        distances[own, rank] = np.where(apart <= limit, apart, np.inf)
    own, ranks = np.nonzero((distances < np.inf) & (distances.argsort(kind="stable").argsort() < NEIGHBOURS))
    return [(min(pair), max(pair)) for pair in zip(own.tolist(), nearest[own, ranks].tolist(), strict=True)]


def _fingerprints(workspace: Workspace, arrays: Sequence[StoredArray], progress: Progress) -> Floats:
    path = workspace.cache / CACHE_FILE
    known: dict[bytes, Floats] = {}
    with (
        suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
        path.open("rb") as file,
        np.load(file) as cached,
    ):
        known = dict(zip(cached["digests"].tolist(), cached["fingerprints"], strict=True))
    new = [array for array in arrays if array.digest.encode() not in known]
    store = workspace.store
    for done, found in enumerate(
        map_samples(lambda array: likeness.fingerprints(store.read(array)), new, store)
    ):
        known[new[done].digest.encode()] = found
        progress("Looking for duplicates", done + 1, len(new))
    if new:
        with (
            suppress(CuratorError),
            placing(path, durable=False) as temporary,
            temporary.open("wb") as output,
        ):
            np.savez(output, digests=list(known), fingerprints=list(known.values()))
    return np.array([known[array.digest.encode()] for array in arrays], np.float32)
