"""Fixed measurements of a spectrogram's structure, at every scale in time and frequency.

They need no training, and they keep what pooling a network's features loses: one bright step, a steady beat,
a hand that is always too strong. All are on a log scale, where healthy samples are roughly Gaussian.
"""

from functools import cache

import numpy as np

from lofar_curator.adder_plots.resample import overlap_weights
from lofar_curator.adder_plots.residuals import Residuals
from lofar_curator.model.spectrogram import Floats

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
        *_profile(across_band),
        *_rhythm(np.concatenate([across_band, across_low_band], axis=1)),
        *_profile(3 * activity),
    )


def describe_levels(samples: list[Residuals]) -> Floats:
    """(sample, measure) of what does not change with time: the spectrum's shape, its level and its noise."""
    first, second = np.stack([sample.spectra for sample in samples], axis=1)
    noise = np.log([sample.noise for sample in samples])
    imbalance = np.median(first - second, axis=1)
    return _join(
        *_profile(100 * np.stack([(first + second) / 2, first - second], axis=1)),
        np.median(first + second, axis=1),
        imbalance,
        np.abs(imbalance),
        np.array([sample.leakage for sample in samples]),
        noise.mean(1),
        np.abs(noise[:, 0] - noise[:, 1]),
    )


def _join(*parts: Floats) -> Floats:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)


@cache
def _detail(length: int, scale: int) -> Floats:
    """(position, length): `scale` bins minus their two neighbours. Slopes vanish and noise keeps its size."""
    starts = np.arange(0, length - 3 * scale + 1, max(1, scale // 2))
    third = (np.arange(length) - starts[:, None]) // scale
    return np.asarray(((third == 1) - 0.5 * np.isin(third, (0, 2))) / np.sqrt(scale), np.float32)


def _spread(values: Floats) -> Floats:
    """Of the last axis: the extremes, the tails, the typical size and the root mean square."""
    ordered = np.sort(values)
    count = ordered.shape[-1]
    tails = ordered[..., [0, count // 20, -1 - count // 20, -1]]
    body = ordered[..., -1 - count // 4] - ordered[..., count // 4]
    size = np.sqrt(np.vecdot(values, values) / count)
    return np.arcsinh(4 * np.concatenate([tails, body[..., None], size[..., None]], axis=-1))


def _texture(planes: Floats) -> list[Floats]:
    """The structure at each pair of scales, and whether it is confined to one band or one moment."""
    steps, width = planes.shape[2:]
    in_time = [_detail(steps, scale) for scale in SCALES] + [2 * overlap_weights(steps, 16)]
    in_frequency = [4 * overlap_weights(width, 1), 2 * overlap_weights(width, 4)]
    in_frequency += [_detail(width, scale) for scale in SCALES]
    measures = []
    for band_filter in in_frequency:
        bands = planes @ band_filter.T
        for time_filter in in_time:
            response = time_filter @ bands
            measures.append(_spread(response.reshape(*response.shape[:2], -1)))
            if len(band_filter) > 1:
                energy = np.sqrt(np.abs(response))
                by_band = overlap_weights(len(time_filter), 1)[0] @ energy
                by_moment = energy @ overlap_weights(len(band_filter), 1)[0]
                measures.append(np.log(0.1 + np.stack([by_band.max(2), by_band.min(2), by_moment.max(2)], 2)))
    return measures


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


def _profile(profiles: Floats) -> list[Floats]:
    details = [profiles @ _detail(profiles.shape[-1], scale).T for scale in SCALES]
    centred = profiles - profiles.mean(-1, keepdims=True)
    return [_spread(values) for values in (centred, np.diff(profiles), *details)]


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
