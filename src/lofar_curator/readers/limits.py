"""The largest shapes that a file may declare. They are far above real use, and keep a bad header cheap."""

import math

from lofar_curator.errors import InvalidError

MAX_STATIONS = 4_096
MAX_CHANNELS = 131_072
MAX_DATASET_ROWS = 2_000_000
MAX_SAMPLE_VALUES = 4_096 * 4_096 * 4
MAX_EXTRACT_VALUES = 2**30
MAX_COLUMN_BYTES = 2**29
MAX_CHUNK_VALUES = 2**28


def require(what: str, shape: int | tuple[int, ...], limit: int) -> None:
    size = shape if isinstance(shape, int) else math.prod(shape)
    if size > limit:
        raise InvalidError(f"it declares {size:,} {what}, and the limit is {limit:,}")
