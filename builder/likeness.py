"""Telling whether two spectrograms are one recording that came by two routes.

Stations that see the same storm look alike, but their receivers' noise is their own. So coarse
`fingerprints` propose pairs, and `same_recording` accepts those whose noise goes up and down together.
"""

import numpy as np

from lofar_curator.adder_plots.resample import resize
from lofar_curator.model.spectrogram import Floats, Indices, Mask, Spectrogram, power_products

FINGERPRINT_LENGTH = 48
_SUBBANDS, _TIMES = 96, 32
# ADDER scales each series by this percentile, so it is the one level that an extract keeps exactly.
_PEAK = 0.995

# The share of steps that agree, less the share that differ: 0 for independent noise, 1 for a copy.
AGREEMENT = 0.35
STRICT_AGREEMENT = 0.8
FEWEST_STEPS = 30
_ROUNDING = 1e-5


def fingerprints(spectrogram: Spectrogram) -> Floats:
    """(2, length), as logarithms of XX and YY that no gain changes.

    The first is the typical bandpass and drift, which resampling keeps. The second is the bandpass of
    the peaks, which quantising keeps.
    """
    amplitude = spectrogram.amplitude
    hands = power_products(spectrogram.polarisations)
    series = amplitude.take(_spread(amplitude.shape[1], _SUBBANDS), axis=1).transpose(2, 1, 0)[
        [hands[0], hands[-1]]
    ]
    level = _logarithm(series[..., _spread(len(amplitude), _TIMES)])
    spectrum = _quantile(level)
    drift = _quantile((level - spectrum[..., None]).transpose(0, 2, 1).reshape(2, 8, -1))
    typical = np.concatenate([_bandpass(spectrum, 16), drift], axis=1)
    peaks = _bandpass(_logarithm(_quantile(series, _PEAK)), 24)
    found: Floats = np.nan_to_num(np.stack([typical, peaks]))
    return found.reshape(2, FINGERPRINT_LENGTH)


def _spread(old: int, new: int) -> Indices:
    return ((np.arange(new) + 0.5) * old / new).astype(np.intp)


def _logarithm(values: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(values, np.finfo(np.float32).tiny)), np.float32)


def _bandpass(spectrum: Floats, cells: int) -> Floats:
    bandpass = _quantile(spectrum.reshape(2, cells, -1))
    return bandpass - _quantile(bandpass)[:, None]


def _quantile(values: Floats, share: float = 0.5) -> Floats:
    """The nearest value along the last axis, leaving NaN out. `np.nanquantile` takes far longer."""
    ordered = np.sort(values.reshape(-1, values.shape[-1]))
    last = np.full(len(ordered), values.shape[-1] - 1)
    gappy = np.isnan(ordered[:, -1])
    last[gappy] -= np.isnan(ordered[gappy]).sum(axis=1)
    found: Floats = ordered[np.arange(len(ordered)), np.rint(np.maximum(last, 0) * share).astype(np.intp)]
    return found.reshape(values.shape[:-1])


def same_recording(first: Spectrogram, second: Spectrogram) -> bool:
    shape = (min(len(first.times), len(second.times)), min(len(first.frequencies), len(second.frequencies)))
    if shape[0] < 2:
        return False
    hands = [power_products(each.polarisations) for each in (first, second)]
    both = min(map(len, hands))
    one, other = (
        _steps(each.amplitude, chosen[:both], shape)
        for each, chosen in zip((first, second), hands, strict=True)
    )
    fine, coarse = sorted((one, other), key=lambda steps: int(np.count_nonzero(steps[:, ::4] == 0)))
    terraced = np.mean(coarse[:, ::4] == 0) > 0.5
    if terraced and np.mean(fine[:, ::4] == 0) < 0.5:
        # Quantising has flattened the noise, except where it tips a value from one level to the next.
        beside = (fine[..., :-4] + fine[..., 1:-3] + fine[..., 3:-1] + fine[..., 4:]) / 4
        own = np.asarray(fine[..., 2:-2] - beside, np.float32)
        tipped = _noise_sized(fine[..., 2:-2]) & _noise_sized(own) & (np.abs(coarse[..., 2:-2]) > 0)
        return _agree(own[tipped], coarse[..., 2:-2][tipped])
    # Differences between the hands, and between subbands, remove what an unpolarised or broadband sky adds.
    one, other = (_rounded(np.diff(steps[0] - steps[1] if both > 1 else steps[0])) for steps in (one, other))
    usable = _noise_sized(one) & _noise_sized(other)
    # With one hand and no noise left, the edges of a shared storm can pass for a copy's.
    return _agree(one[usable], other[usable], STRICT_AGREEMENT if terraced and both == 1 else AGREEMENT)


def _steps(amplitude: Floats, hands: list[int], shape: tuple[int, int]) -> Floats:
    """(hand, time, frequency): the logarithm of the change from each time to the next."""
    planes = np.stack([resize(amplitude[..., hand, None], shape)[..., 0] for hand in hands])
    with np.errstate(all="ignore"):
        return _rounded(np.log(planes[:, 1:] / planes[:, :-1]))


def _rounded(steps: Floats) -> Floats:
    steps[np.abs(steps) < _ROUNDING] = 0
    return steps


def _noise_sized(steps: Floats) -> Mask:
    """Larger steps are interference, which neighbouring stations share."""
    sizes = np.abs(steps)
    some = sizes.ravel()[:: 1 + 2 * (sizes.size // 10_000)]
    moving = some[some > 0]
    return sizes <= (2.5 * np.median(moving) if len(moving) else 0)


def _agree(one: Floats, other: Floats, needed: float = AGREEMENT) -> bool:
    """Whether the signs agree by more than is `needed`, and by three standard errors on top."""
    evidence = min(int(np.count_nonzero(steps)) for steps in (one, other))
    agreement = float(np.sum(np.sign(one) * np.sign(other)))
    return evidence >= FEWEST_STEPS and agreement > needed * evidence + 3 * evidence**0.5
