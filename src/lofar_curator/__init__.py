"""Turn LOFAR autocorrelation spectrograms into labelled anomaly datasets."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lofar_curator.errors import CuratorError
    from lofar_curator.model.filters import SampleFilter
    from lofar_curator.model.spectrogram import Spectrogram
    from lofar_curator.workspace import Workspace

__all__ = ["CuratorError", "SampleFilter", "Spectrogram", "Workspace"]

_MODULES = {
    "CuratorError": "errors",
    "SampleFilter": "model.filters",
    "Spectrogram": "model.spectrogram",
    "Workspace": "workspace",
}


def __getattr__(name: str) -> object:
    # Imported on first use: `--help` and worker processes should not wait for SQLAlchemy.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
