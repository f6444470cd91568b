"""Comparing a station with the median of the other stations of its sheet."""

from collections.abc import Sequence

import numpy as np

from lofar_curator.model.spectrogram import Floats

VALUES_AT_ONCE = 1 << 21


class Neighbours:
    """Keeps the three middle values of each pixel, from which any one station can be left out exactly."""

    def __init__(self, amplitudes: Sequence[Floats]) -> None:
        shape = amplitudes[0].shape
        gains = [_gain(amplitude) for amplitude in amplitudes]
        self._middle = np.empty((3, *shape), np.float32)
        self._others = np.empty(shape, np.int16)
        steps = max(1, VALUES_AT_ONCE // (len(amplitudes) * shape[1] * shape[2]))
        for start in range(0, shape[0], steps):
            times = slice(start, start + steps)
            stack = np.stack([each[times] / gain for each, gain in zip(amplitudes, gains, strict=True)])
            others = len(amplitudes) - np.isnan(stack).sum(axis=0, dtype=np.int16) - 1
            ordered = np.ascontiguousarray(np.moveaxis(stack, 0, -1))
            ordered.sort(axis=-1)
            ranks = np.clip((others[..., None] - 1) // 2 + np.arange(3), 0, len(amplitudes) - 1)
            self._middle[:, times] = np.moveaxis(np.take_along_axis(ordered, ranks, axis=-1), -1, 0)
            self._others[times] = others

    def relative_change(self, amplitude: Floats) -> Floats:
        """For one of the stations given at the start. Zero where it is alone."""
        own = amplitude / _gain(amplitude)
        first, second, third = self._middle
        lower = np.where(first < own, first, second)
        upper = np.where(self._others % 2 == 1, lower, np.where(second < own, second, third))
        median = np.where(self._others > 0, (lower + upper) / 2, own)
        change: Floats = (own - median) / np.where(median > 0, median, np.float32(1))
        return change


def _gain(amplitude: Floats) -> np.float32:
    """One number a station, so that a larger station is not mistaken for a faulty one."""
    stride = 1 + amplitude.shape[0] // 32
    some = amplitude[::stride, :, [0, -1]]
    some = some[some > 0]
    return np.float32(np.median(some) if some.size else 1)
