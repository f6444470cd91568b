"""Changing a spectrogram's size without losing what is brief or narrow. NaN means missing throughout."""

from functools import lru_cache

import numpy as np

from lofar_curator.model.spectrogram import Doubles, Floats


@lru_cache(64)
def overlap_weights(old: int, new: int) -> Floats:
    """(new, old): the share of each old bin in each new one. Rows sum to 1, and no old bin is skipped."""
    edges = np.arange(new + 1) * old / new
    starts = np.arange(old)
    overlap = np.minimum(edges[1:, None], starts + 1) - np.maximum(edges[:-1, None], starts)
    weights: Floats = (np.where(overlap > 1e-9, overlap, 0) * new / old).astype(np.float32)
    weights.flags.writeable = False
    return weights


def resize_axis(axis: Doubles, size: int) -> Doubles:
    """The bin centres of a time or frequency axis after `resize`."""
    if len(axis) == size:
        return axis
    return np.asarray(axis[0] + overlap_weights(len(axis), size).astype(np.float64) @ (axis - axis[0]))


def resize(values: Floats, shape: tuple[int, int]) -> Floats:
    """(time, frequency, polarisation) at another size, by area: shrinking averages, growing repeats.

    Missing values stay out of the averages. A new bin is missing when at least half of it was.
    """
    if values.shape[:2] == shape:
        return values
    present = ~np.isnan(values)
    if present.all():
        return _weigh(values, shape)
    share = _weigh(present.astype(np.float32), shape)
    share[share <= 0.5] = np.nan
    return _weigh(np.where(present, values, np.float32(0)), shape) / share


def _weigh(values: Floats, shape: tuple[int, int]) -> Floats:
    planes = np.ascontiguousarray(values.transpose(2, 0, 1))
    if shape[0] != values.shape[0]:
        planes = overlap_weights(values.shape[0], shape[0]) @ planes
    if shape[1] != values.shape[1]:
        planes = planes @ overlap_weights(values.shape[1], shape[1]).T
    return np.ascontiguousarray(planes.transpose(1, 2, 0))
