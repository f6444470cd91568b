"""Which samples can be compared pixel by pixel."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from lofar_curator.model.datasets import Member
from lofar_curator.model.names import station_order
from lofar_curator.model.records import Sample

Listed = TypeVar("Listed", Sample, Member)


def comparable(samples: Iterable[Listed]) -> list[list[Listed]]:
    """Samples grouped by sheet and shape, each group in station order. A sheet is nearly always one group."""
    groups: dict[tuple[object, ...], list[Listed]] = defaultdict(list)
    for sample in samples:
        array = sample.array
        groups[sample.sheet.id, array.n_times, array.n_frequencies, array.polarisations].append(sample)
    return [in_station_order(group) for group in groups.values()]


def in_station_order(samples: Iterable[Listed]) -> list[Listed]:
    return sorted(samples, key=lambda sample: station_order(sample.station))
