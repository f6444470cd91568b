"""Which samples can be compared pixel by pixel."""

from collections import defaultdict
from collections.abc import Iterable

from lofar_curator.model.names import station_order
from lofar_curator.model.records import Sample


def comparable(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Samples grouped by sheet and shape, each group in station order. A sheet is nearly always one group."""
    groups: dict[tuple[object, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        array = sample.array
        groups[sample.sheet.id, array.n_times, array.n_frequencies, array.polarisations].append(sample)
    return [in_station_order(group) for group in groups.values()]


def in_station_order(samples: Iterable[Sample]) -> list[Sample]:
    return sorted(samples, key=lambda sample: station_order(sample.station))
