"""Turn LOFAR autocorrelation spectrograms into labelled anomaly datasets."""

from typing import TYPE_CHECKING

from lofar_curator.lazy import exports

if TYPE_CHECKING:
    from lofar_curator.errors import CuratorError
    from lofar_curator.model.filters import SampleFilter
    from lofar_curator.model.spectrogram import Spectrogram
    from lofar_curator.workspace import Workspace

__all__ = ["CuratorError", "SampleFilter", "Spectrogram", "Workspace"]
__getattr__ = exports(
    __name__,
    CuratorError="errors",
    SampleFilter="model.filters",
    Spectrogram="model.spectrogram",
    Workspace="workspace",
)
