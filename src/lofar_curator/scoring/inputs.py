"""Spectrograms of any shape, reduced to what the scorer works on."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice

import numpy as np
from threadpoolctl import ThreadpoolController

from lofar_curator.adder_plots.residuals import residuals
from lofar_curator.model.spectrogram import Floats, Spectrogram
from lofar_curator.scoring.descriptors import describe_changes, describe_levels
from lofar_curator.scoring.features import Inputs
from lofar_curator.scoring.flatline import flatline_evidence

SIZE = 128
BATCH = 16  # small enough for its intermediate arrays to stay in the processor's cache
BRIGHTEST = 3e4  # times the noise; it must fit in a float16


def batches(spectrograms: Iterable[Spectrogram]) -> Iterator[list[Spectrogram]]:
    """So that the spectrograms need never be in memory together."""
    remaining = iter(spectrograms)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def one_thread() -> AbstractContextManager[object]:
    """For work on a few samples, where threads spend longer waiting for each other than computing."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limit


_thread_pools = cache(ThreadpoolController)


def reduce(spectrograms: list[Spectrogram]) -> Inputs:
    samples = [residuals(spectrogram, SIZE) for spectrogram in spectrograms]
    planes = _halve_frequency(np.stack([sample.planes for sample in samples])).clip(-BRIGHTEST, BRIGHTEST)
    levels, steady = describe_levels(samples)
    return Inputs(
        images=_halve_frequency(planes).astype(np.float16),
        changes=describe_changes(planes),
        levels=levels,
        steady=steady,
        flatline=np.stack([flatline_evidence(sample) for sample in samples]),
    )


def _halve_frequency(planes: Floats) -> Floats:
    """The broad planes are averaged. The narrow ones keep their peak, or a dead subband would fade."""
    even, odd = planes[..., ::2], planes[..., 1::2]
    return np.concatenate([(even[:, :2] + odd[:, :2]) / 2, np.maximum(even[:, 2:], odd[:, 2:])], axis=1)
