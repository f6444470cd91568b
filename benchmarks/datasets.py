"""Building datasets, and finding duplicates."""

import itertools
import shutil
from dataclasses import replace

import h5py
import numpy as np

from benchmarks.measure import baseline, cost_of, row, seconds_of, table
from lofar_curator import Workspace
from lofar_curator.builder.duplicates import duplicate_groups
from lofar_curator.demo.simulator import simulate_campaign
from tests.datasets.routes import ROUTES, through_an_extract
from tests.support import BIN, fill


def builds(folder, sizes=(500, 7000)):
    table(
        "Datasets",
        "Samples of 256 x 244",
        "Ours",
        "numpy and gzip 2",
        "Ratio",
        "Target",
        "File size",
        "Reading one",
    )
    for size, target in zip(sizes, ("6x", "10x"), strict=False):
        with Workspace.create(folder / "ws") as workspace:
            fill(
                workspace,
                simulate_campaign(8, size // 50, stations=50, times=256, subbands=244),
                labelled=True,
            )
        ours, theirs = folder / "ours.h5", folder / "theirs.h5"
        cost = cost_of(BIN / "lofar-build-dataset", folder / "ws", "--out", ours)
        usual = baseline("gzip_export", folder / "ws", theirs, size)
        share = f"{ours.stat().st_size / theirs.stat().st_size:.0%} of theirs"
        row(
            size,
            cost,
            usual,
            f"{usual.seconds / cost.seconds:.1f}x",
            f"{target}; 500 MB",
            share,
            f"{1e3 * _random_read(ours):.1f} ms",
        )
        shutil.rmtree(folder / "ws")
        ours.unlink()
        theirs.unlink()


def _random_read(path):
    with h5py.File(path) as file:
        data = file["train/data"]
        rows = np.random.default_rng(0).integers(len(data), size=200)
        return np.median([seconds_of(lambda index=index: data[index]) for index in rows])


def _routed(observation, route, name):
    amplitude = np.array([route(each) for each in observation.amplitude])
    amplitude[amplitude == 0] = np.nan
    times, frequencies = (
        np.linspace(axis[0], axis[-1], size)
        for axis, size in zip((observation.times, observation.frequencies), amplitude.shape[1:], strict=False)
    )
    return replace(
        observation,
        name=name,
        amplitude=amplitude,
        flagged=np.zeros(amplitude.shape, bool),
        times=times,
        frequencies=frequencies,
        stations=observation.stations[::-1],
    )


def duplicates(folder, seed=21):
    """Each of 360 samples comes again by a second route, under another observation's and station's name."""
    table("Near-duplicates", "First route", "Second route", "Precision", "Recall")
    originals = list(simulate_campaign(seed, 12, stations=30, times=192, subbands=128))
    for first, second in [*((np.copy, route) for route in ROUTES), (through_an_extract, ROUTES[-1])]:
        with Workspace.create(folder / "ws") as workspace:
            twins = set()
            for each in originals:
                one, other = (
                    replace(_routed(each, first, each.name), stations=each.stations),
                    _routed(each, second, f"{each.name}b"),
                )
                fill(workspace, [one, other])
                twins |= {
                    frozenset([(one.name, a), (other.name, b)])
                    for a, b in zip(one.stations, other.stations, strict=True)
                }
            groups = duplicate_groups(workspace, workspace.samples())
        found = {
            frozenset((each.observation, each.station) for each in pair)
            for group in groups
            for pair in itertools.combinations(group, 2)
        }
        names = (
            "as recorded" if route is np.copy else route.__name__.replace("_", " ")
            for route in (first, second)
        )
        row(
            *names, f"{len(found & twins) / max(len(found), 1):.3f}", f"{len(found & twins) / len(twins):.3f}"
        )
        shutil.rmtree(folder / "ws")
