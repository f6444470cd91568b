"""Changing a spectrogram's size without losing what is brief or narrow. NaN means missing throughout."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lofar_curator.model.spectrogram import Doubles, Floats, Indices, Mask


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
    indices, weights = _taps(len(axis), size)
    return np.asarray(np.average(axis[indices], axis=0, weights=weights.astype(np.float64)))


def resize(values: Floats, shape: tuple[int, int]) -> Floats:
    """(time, frequency, polarisation) at another size, by area: shrinking averages, growing repeats.

    Missing values stay out of the averages. A new bin is missing when at least half of it was, or when
    a line of missing values runs through it, so that a dead subband survives any shrinking.
    """
    if values.shape[:2] == shape:
        return values
    missing = np.isnan(values)
    if not missing.any():
        return _weigh(values, shape)
    share = _weigh((~missing).astype(np.float32), shape)
    share[share <= 0.5] = np.nan
    if shape[0] < values.shape[0] or shape[1] < values.shape[1]:
        time, frequency, product = np.nonzero(_lines(missing))
        share[
            _holders(values.shape[0], shape[0])[time], _holders(values.shape[1], shape[1])[frequency], product
        ] = np.nan
    return _weigh(np.where(missing, np.float32(0), values), shape) / share


def resize_mask(mask: Mask, shape: tuple[int, int]) -> Mask:
    """A new bin is set when at least half of it was."""
    if mask.shape[:2] == shape:
        return mask
    return (
        _weigh(mask.astype(np.float32), shape) >= 0.5
        if mask.any()
        else np.zeros((*shape, mask.shape[2]), bool)
    )


def _lines(missing: Mask) -> Mask:
    """The missing values that have a missing neighbour on both sides, along either axis."""
    lines = np.zeros_like(missing)
    lines[1:-1] = missing[:-2] & missing[2:]
    lines[:, 1:-1] |= missing[:, :-2] & missing[:, 2:]
    return lines & missing


def _holders(old: int, new: int) -> Indices:
    """The new bin that holds the centre of each old one."""
    return ((np.arange(old) + 0.5) * new / old).astype(np.intp)


@lru_cache(64)
def _taps(old: int, new: int) -> tuple[Indices, Floats]:
    """`overlap_weights` without its zeros: old indices and their weights, both (tap, new)."""
    weights = overlap_weights(old, new)
    overlapping = weights > 0
    indices = overlapping.argmax(axis=1) + np.arange(overlapping.sum(axis=1).max())[:, None]
    inside = np.minimum(indices, old - 1)
    return inside, np.where(indices < old, weights[np.arange(new), inside], np.float32(0))


def _weigh(values: Floats, shape: tuple[int, int]) -> Floats:
    """Sums in a fixed order rather than through BLAS, so that every machine gets the same bits."""
    for axis, size in enumerate(shape):
        if values.shape[axis] != size:
            indices, weights = _taps(values.shape[axis], size)
            total: NDArray[Any] | None = None
            for index, weight in zip(indices, weights, strict=True):
                term = values.take(index, axis)
                term *= np.repeat(weight[:, None], values.shape[2], axis=1) if axis else weight[:, None, None]
                total = term if total is None else np.add(total, term, out=total)
            values = np.asarray(total)
    return values
