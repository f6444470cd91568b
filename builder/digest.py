"""A dataset's content digest: of its values and class names, whatever their compression or date."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray


def row_digest(row: NDArray[Any]) -> bytes:
    return xxhash.xxh3_128_digest(np.ascontiguousarray(row).data)


def is_plane(name: str) -> bool:
    """Whether a dataset of this name is large, and so is digested a row at a time."""
    return name in ("data", "missing", "flagged", "times", "frequencies", "frequency_band")


class ContentDigest:
    def __init__(self, classes: Iterable[str], view: str) -> None:
        self._meaning = json.dumps([list(classes), view]).encode()
        self._datasets: dict[str, hashlib._Hash] = {}

    def begin(self, path: str, shape: tuple[int, ...]) -> None:
        self._datasets[path] = hashlib.sha256(repr(shape).encode())

    def add_row(self, path: str, digest: bytes) -> None:
        self._datasets[path].update(digest)

    def add_column(self, path: str, values: NDArray[Any]) -> None:
        self.begin(path, values.shape)
        if values.dtype.kind in "OS":
            texts = (each.encode() if isinstance(each, str) else each for each in values.ravel().tolist())
            self.add_row(path, b"\0".join(texts))
        else:
            self.add_row(path, values.tobytes())

    def result(self) -> str:
        whole = hashlib.sha256(self._meaning)
        for path, digest in sorted(self._datasets.items()):
            whole.update(path.encode() + digest.digest())
        return whole.hexdigest()
