"""Writing Adder plots and contact sheets to a folder."""

from typing import TYPE_CHECKING

from lofar_curator.lazy import exports

if TYPE_CHECKING:
    from lofar_curator.plotting.run import plot

__all__ = ["plot"]
__getattr__ = exports(__name__, plot="run")
