"""One module for each input format, recognised by content. `contract` says what a reader provides."""

from collections.abc import Sequence
from pathlib import Path

from lofar_curator.readers import adder_extract, lofar_raw, measurement_set, native_dataset, road_dataset
from lofar_curator.readers.contract import Band, Reader, Slab, blaming

# A raw set also looks like a Measurement Set, and our own ROAD layout also names its samples.
READERS: tuple[Reader, ...] = (lofar_raw, measurement_set, adder_extract, road_dataset, native_dataset)
FORMATS = "a Measurement Set, an ADDER extract, a ROAD file or a native dataset (archives must be unpacked)"


def survey(path: Path, column: str = "DATA") -> Sequence[Band | Slab] | None:
    """What a file holds, without reading its data. None if no reader knows the format."""
    with blaming(path):
        reader = next((reader for reader in READERS if reader.recognises(path)), None)
        return reader.survey(path, column) if reader else None
