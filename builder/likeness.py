"""Telling whether two spectrograms are one recording that came by two routes.

Stations that see the same storm look alike, but their receivers' noise is their own. So a coarse
`fingerprint` proposes pairs, and `same_recording` accepts those whose noise goes up and down together.
"""

import numpy as np

from lofar_curator.adder_plots.resample import resize
from lofar_curator.model.spectrogram import Floats, Spectrogram, parallel_hands

TIME_CELLS, FREQUENCY_CELLS = 8, 16
FINGERPRINT_LENGTH = 2 * (TIME_CELLS + FREQUENCY_CELLS)
_POINTS = (32, 96)

# The share of steps that agree, less the share that differ: 0 for independent noise, 1 for a copy.
AGREEMENT = 0.4
FEWEST_STEPS = 60
_ROUNDING = 1e-5


def fingerprint(spectrogram: Spectrogram) -> Floats:
    """The bandpass and the drift of XX and YY, as logarithms. Gain, size and interference hardly move it."""
    amplitude = spectrogram.amplitude
    times, frequencies = (
        ((np.arange(new) + 0.5) * old / new).astype(np.intp)
        for old, new in zip(amplitude.shape, _POINTS, strict=False)
    )
    hands = parallel_hands(spectrogram.polarisations) or [0]
    points = amplitude.take(times, axis=0).take(frequencies, axis=1).transpose(2, 1, 0)[[hands[0], hands[-1]]]
    level = np.log(np.maximum(points, np.finfo(np.float32).tiny))
    spectrum = _median(level)
    bandpass = _median(spectrum.reshape(2, FREQUENCY_CELLS, -1))
    drift = _median((level - spectrum[..., None]).transpose(0, 2, 1).reshape(2, TIME_CELLS, -1))
    found: Floats = np.nan_to_num(np.concatenate([bandpass - _median(bandpass)[:, None], drift], axis=1))
    return found.ravel()


def _median(values: Floats) -> Floats:
    """Along the last axis, leaving NaN out. `np.nanmedian` takes ten times as long."""
    ordered = np.sort(values, axis=-1)
    middle = np.maximum(values.shape[-1] - np.isnan(ordered).sum(axis=-1, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(ordered, middle, axis=-1)[..., 0]


def same_recording(first: Spectrogram, second: Spectrogram) -> bool:
    shape = (min(len(first.times), len(second.times)), min(len(first.frequencies), len(second.frequencies)))
    hands = [parallel_hands(each.polarisations) or [0] for each in (first, second)]
    both = min(map(len, hands))
    one, other = (
        _steps(each.amplitude, chosen[:both], shape)
        for each, chosen in zip((first, second), hands, strict=True)
    )
    # Coarse quantisation flattens most steps. Those that remain, in the coarser of the two, are the evidence.
    usable = _noise_sized(one) & _noise_sized(other)
    evidence = min(int(np.count_nonzero(steps[usable])) for steps in (one, other))
    agreement = float(np.sum(np.sign(one[usable]) * np.sign(other[usable]))) / max(evidence, 1)
    return bool(evidence >= FEWEST_STEPS and agreement > AGREEMENT + 3 / np.sqrt(evidence))


def _steps(amplitude: Floats, hands: list[int], shape: tuple[int, int]) -> Floats:
    """What changes from one time to the next, once all that an unpolarised or broadband sky adds is gone."""
    power = resize(np.stack([amplitude[..., hand] for hand in hands], axis=-1), shape)
    with np.errstate(all="ignore"):
        level = np.log(power[..., 0] / power[..., 1] if len(hands) > 1 else power[..., 0])
        steps: Floats = np.diff(np.diff(level, axis=0), axis=1).ravel()
    steps[np.abs(steps) < _ROUNDING] = 0
    return steps


def _noise_sized(steps: Floats) -> np.ndarray:
    """Larger steps are interference, which neighbouring stations share."""
    sizes = np.abs(steps)
    moving = sizes[::3][sizes[::3] > 0]
    return sizes <= (2 * np.median(moving) if len(moving) else 0)
