"""Reading telescope files into a workspace."""

from typing import TYPE_CHECKING

from lofar_curator.lazy import exports

if TYPE_CHECKING:
    from lofar_curator.ingest.run import ingest

__all__ = ["ingest"]
__getattr__ = exports(__name__, ingest="run")
