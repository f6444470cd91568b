"""The routes by which one recording can turn up twice. Each maps (time, frequency, 4) amplitudes to others."""

import numpy as np
from scipy.ndimage import zoom

from lofar_curator.adder_plots.resample import resize


def rescaled(amplitude):
    return amplitude * np.float32([0.37, 0.4, 0.4, 0.43])


def averaged(amplitude):
    return resize(amplitude, (len(amplitude) // 2, amplitude.shape[1]))


def interpolated(amplitude):
    """As ROAD resized its samples: bilinear, with zeros for what is missing."""
    return zoom(np.nan_to_num(amplitude), (1.2, 1.05, 1), order=1, grid_mode=True, mode="nearest")


def rounded(amplitude):
    return (amplitude / 1e8).astype(np.float16).astype(np.float32)


def through_an_extract(amplitude):
    """Decibels in a byte, so steps of about 19%."""
    decibels = 10 * np.log10(np.maximum(amplitude, 1))
    step = np.percentile(np.nan_to_num(decibels, nan=1), 99.5, axis=0) / 127
    return (10 ** (np.rint(decibels / step) * step / 10)).astype(np.float32)


def through_an_extract_and_road(amplitude):
    return interpolated(through_an_extract(amplitude))


ROUTES = [rescaled, averaged, interpolated, rounded, through_an_extract, through_an_extract_and_road]
