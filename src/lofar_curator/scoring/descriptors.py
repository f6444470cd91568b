"""Fixed measurements of a spectrogram's structure, at every scale in time and frequency.

They need no training, and they keep what pooling a network's features loses: one bright step, a steady beat,
a hand that is always too strong. All are on a log scale, where healthy samples are roughly Gaussian.
"""

from collections.abc import Iterable
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from lofar_curator.adder_plots.resample import overlap_weights
from lofar_curator.adder_plots.residuals import Residuals
from lofar_curator.model.spectrogram import Floats, Indices

SCALES = (1, 2, 4, 8, 16)
KNEE = 4.0  # above this many times the noise, power is compressed so that one event cannot drown the rest


def describe_changes(planes: Floats) -> Floats:
    """(sample, measure) from (sample, plane, time, frequency) residuals."""
    softened = np.arcsinh(planes[:, :2] / KNEE) * KNEE
    width = planes.shape[3]
    across_band = np.sort(softened)[..., width // 4 : -width // 4].mean(-1)
    across_low_band = np.sort(softened[:, :1, :, : width // 3])[..., width // 6]
    activity = np.concatenate([np.abs(softened), np.log1p(np.abs(planes[:, 2:3]))], axis=1).mean(2)
    return _join(
        *_texture(softened),
        *_orientation(softened[:, 0]),
        *_widths(softened - across_band[..., None]),
        _profile(across_band),
        *_rhythm(np.concatenate([across_band, across_low_band], axis=1)),
        _profile(3 * activity),
    )


def describe_levels(samples: list[Residuals]) -> tuple[Floats, Floats]:
    """(sample, measure) of what does not change with time, twice over.

    The first has the spectrum's shape, its level and its noise. The second leaves out what differs between healthy
    observations: transmitters, and the receiver's gain and sensitivity.
    """
    spectra = np.array([(sample.spectra, sample.bandpass) for sample in samples])
    first, second = spectra[:, :, 0], spectra[:, :, 1]
    shapes = _profile(100 * np.stack([(first + second) / 2, first - second], axis=2))
    noise = np.log([sample.noise for sample in samples])
    level, imbalance = np.median([first[:, 0] + second[:, 0], first[:, 0] - second[:, 0]], axis=2)
    leakage = np.array([sample.leakage for sample in samples])
    hands = _join(imbalance, np.abs(imbalance), leakage, np.abs(noise[:, 0] - noise[:, 1]))
    return _join(shapes[:, 0], hands, level, noise.mean(1)), _join(shapes[:, 1], hands)


def _join(*parts: Floats) -> Floats:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)


@cache
def _detail(length: int, scale: int) -> Floats:
    """(position, length): `scale` bins minus their two neighbours. Slopes vanish and noise keeps its size."""
    starts = np.arange(0, length - 3 * scale + 1, max(1, scale // 2))
    third = (np.arange(length) - starts[:, None]) // scale
    return np.asarray(((third == 1) - 0.5 * np.isin(third, (0, 2))) / np.sqrt(scale), np.float32)


def _spreads(arrays: Iterable[Floats]) -> Floats:
    """Of each one's last axis: the extremes, the tails, the typical size and the root mean square."""
    quantiles, squares = [], []
    for values in arrays:
        quantiles.append(np.sort(values).take(_ranks(values.shape[-1]), axis=-1))
        squares.append(np.vecdot(values, values) / values.shape[-1])
    found = np.stack(quantiles, axis=-2)
    found[..., -2] = found[..., -1] - found[..., -2]
    found[..., -1] = np.sqrt(np.stack(squares, axis=-1))
    return np.arcsinh(4 * found)


@cache
def _ranks(count: int) -> Indices:
    return np.array([0, count // 20, -1 - count // 20, -1, count // 4, -1 - count // 4])


def _texture(planes: Floats) -> list[Floats]:
    """The structure at each pair of scales, and whether it is confined to one band or one moment."""
    steps, width = planes.shape[2:]
    in_time = _time_filters(steps)
    in_frequency = [4 * overlap_weights(width, 1), 2 * overlap_weights(width, 4)]
    in_frequency += [_detail(width, scale) for scale in SCALES]
    measures = []
    for band_filter in in_frequency:
        responses = in_time.matrix @ (planes @ band_filter.T)
        measures.append(_spreads(responses[:, :, rows].reshape(len(planes), 2, -1) for rows in in_time.rows))
        if len(band_filter) > 1:
            energy = np.sqrt(np.abs(responses, out=responses), out=responses)
            by_band, by_moment = in_time.means @ energy, energy @ overlap_weights(len(band_filter), 1)[0]
            peaks = np.maximum.reduceat(by_moment, [rows.start for rows in in_time.rows], axis=2)
            measures.append(np.log(0.1 + np.stack([by_band.max(3), by_band.min(3), peaks], axis=3)))
    return measures


class _Filters(NamedTuple):
    """Several filters as one matrix: the rows that belong to each, and (filter, row) weights that average them."""

    matrix: Floats
    rows: list[slice]
    means: Floats


@cache
def _time_filters(steps: int) -> _Filters:
    filters = [*(_detail(steps, scale) for scale in SCALES), 2 * overlap_weights(steps, 16)]
    sizes = [len(each) for each in filters]
    rows = [slice(*edges) for edges in pairwise(accumulate(sizes, initial=0))]
    means = np.repeat(np.diag(1 / np.array(sizes)), sizes, axis=1).astype(np.float32)
    return _Filters(np.vstack(filters), rows, means)


def _orientation(plane: Floats) -> list[Floats]:
    """Whether features slant, which way, and how consistently, from the local structure tensor."""
    measures = []
    for size in (32, 16, 8):
        small = overlap_weights(plane.shape[1], size) @ plane @ overlap_weights(plane.shape[2], size).T
        along_time, along_frequency = np.gradient(small, axis=(1, 2))
        products = np.stack([along_time**2, along_frequency**2, along_time * along_frequency])
        pool = overlap_weights(size, 4)
        tt, ff, tf = (pool @ products @ pool.T).reshape(3, len(plane), -1)
        slant = tf / np.sqrt(tt * ff + 1e-6)
        measures += [slant.min(1), slant.max(1), slant.mean(1), np.abs(slant).mean(1)]
        measures.append(((tt - ff) / (tt + ff + 1e-6)).mean(1))
    return measures


def _widths(planes: Floats) -> list[Floats]:
    """How bright the brightest features stay as ever wider ones are worn away along frequency."""
    size = np.stack([planes[:, 0], np.abs(planes[:, 1])], axis=1)
    worn = np.minimum(size[:, :, ::2], size[:, :, 1::2])
    measures = []
    for _ in range(6):
        measures.append(np.arcsinh(4 * np.sort(worn.reshape(len(planes), 2, -1))[..., [-1, -8, -32]]))
        worn = np.minimum(worn[..., 1:], worn[..., :-1])
    return measures


def _profile(profiles: Floats) -> Floats:
    details = [profiles @ _detail(profiles.shape[-1], scale).T for scale in SCALES]
    centred = profiles - profiles.mean(-1, keepdims=True)
    return _spreads((centred, np.diff(profiles), *details))


def _rhythm(profiles: Floats) -> list[Floats]:
    """How strongly the sharp events of each profile repeat, and how many there are."""
    steps = profiles.shape[-1]
    sharp = profiles @ _detail(steps, 1).T
    peaks = np.maximum(sharp, 0) / (np.abs(sharp).max(-1, keepdims=True) + 1e-6)
    power = np.abs(np.fft.rfft(peaks - peaks.mean(-1, keepdims=True), 2 * steps)) ** 2
    autocorrelation = np.fft.irfft(power)
    echo = autocorrelation[..., 2 : steps // 2] / (autocorrelation[..., :1] + 1e-6)
    tone = np.log1p(power.max(-1) / (power.mean(-1) + 1e-6))
    return [echo.max(-1), echo.std(-1), tone, np.log1p((peaks > 0.4).sum(-1))]
