"""One pass over a set of spectrograms, which trains an encoder if there is none and measures them all."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import torch

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Indices, Spectrogram
from lofar_curator.scoring.encoder import Encoder
from lofar_curator.scoring.features import Features, Inputs
from lofar_curator.scoring.inputs import batches, one_thread, reduce
from lofar_curator.scoring.settings import Training
from lofar_curator.scoring.training import train
from lofar_curator.threads import in_threads

MOST_TRAINING_SAMPLES = 6000
MOST_THREADS = 4  # More only wait for the GIL.

# Gives the spectrograms of some rows, one at a time.
Reader = Callable[[Indices], Iterable[Spectrogram]]


def measure(
    read: Reader, count: int, source: Encoder | Training, progress: Progress = silent
) -> tuple[Encoder, Features]:
    """The features of rows 0 to `count`. Only the samples that train the encoder are in memory together."""
    rows, first = np.arange(count), []
    if isinstance(source, Encoder):
        encoder, taught = source, rows[:0]
    else:
        taught = draw(count, MOST_TRAINING_SAMPLES, source.seed)
        inputs = Inputs.collect(
            read_inputs(read, taught, "Reading spectrograms", progress), rows[: len(taught)]
        )
        encoder = train(inputs, source, progress)
        first.append(encoder.extract(inputs))
    rest = np.setdiff1d(rows, taught)
    parts = chain(first, map(encoder.extract, read_inputs(read, rest, "Encoding spectrograms", progress)))
    return encoder, Features.collect(parts, np.concatenate([taught, rest]))


def draw(count: int, most: int, seed: int) -> Indices:
    """Some of the rows 0 to `count`, at random but in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def read_inputs(read: Reader, rows: Indices, stage: str, progress: Progress) -> Iterator[Inputs]:
    """In batches, on as many cores as PyTorch may use. Meanwhile the caller, which has less to do, gets one."""
    threads, done = min(torch.get_num_threads(), MOST_THREADS), 0
    with one_thread():
        for inputs in in_threads(reduce, batches(read(rows)), threads):
            done += len(inputs)
            progress(stage, done, len(rows))
            yield inputs
