"""Working through many samples on all cores, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from lofar_curator.store import Store

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8) + 1  # One more, for when another waits for the disk.


def map_samples(work: Callable[[Item], Result], items: Sequence[Item], store: Store) -> Iterator[Result]:
    """numpy, isal and xxhash release the GIL, so threads do here, and no array is copied between processes."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for item in store.releasing(items):
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * THREADS + 4:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
