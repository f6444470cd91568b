"""Adder's baseline: a cubic along time for each subband and polarisation, with missing values left out."""

from functools import lru_cache

import numpy as np

from lofar_curator.model.spectrogram import Doubles, Floats

DEGREE = 3
SIGMA = 1.0
RADIUS = 3  # Adder truncates its Gaussian at 2.5 sigma, which scipy rounds to this.


def cubic_fit(amplitude: Floats) -> Floats:
    """The least-squares fit to (time, ...), at every time. Too short a series gets a lower degree."""
    series = amplitude.reshape(len(amplitude), -1)
    basis = _orthonormal_basis(len(series))
    quick_basis = basis.astype(np.float32)
    coefficients = quick_basis.T @ series
    if (gappy := np.isnan(coefficients[0])).any():
        coefficients[:, gappy] = 0
    fit: Floats = quick_basis @ coefficients
    if gappy.any():
        fit[:, gappy] = basis @ _solve_with_gaps(basis, series[:, gappy])
    return fit.reshape(amplitude.shape)


@lru_cache(16)
def _orthonormal_basis(steps: int) -> Doubles:
    degree = min(DEGREE, max(steps - 2, 0))
    return np.linalg.qr(np.vander(np.linspace(-1, 1, steps), degree + 1, increasing=True)).Q.astype(
        np.float64
    )


def _solve_with_gaps(basis: Doubles, series: Floats) -> Doubles:
    """The normal equations of every series at once, each with its own missing values."""
    terms = basis.shape[1]
    present = ~np.isnan(series)
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    # The ridge keeps a series with fewer values than terms solvable, and is too small to move the others.
    gram = (present.T.astype(np.float64) @ products).reshape(-1, terms, terms) + 1e-14 * np.eye(terms)
    moments = np.where(present, series, 0).T.astype(np.float64) @ basis
    return np.asarray(np.linalg.solve(gram, moments[..., None])[..., 0].T, np.float64)


def smooth_along_frequency(values: Floats) -> Floats:
    """A Gaussian along axis 1. Missing values stay missing, and do not darken their neighbours."""
    missing = np.isnan(values)
    if not missing.any():
        return _convolve(values)
    weight = _convolve((~missing).astype(np.float32))
    weight[missing] = np.nan
    return _convolve(np.where(missing, np.float32(0), values)) / weight


def _convolve(values: Floats) -> Floats:
    kernel = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / SIGMA) ** 2)
    kernel = (kernel / kernel.sum()).astype(np.float32)
    padded = np.pad(values, ((0, 0), (RADIUS, RADIUS), (0, 0)), mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, values.shape[1], axis=1)
    smoothed: Floats = np.einsum("tkpf,k->tfp", windows, kernel, order="C")
    return smoothed
