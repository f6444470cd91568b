"""One pass over a set of spectrograms, which trains an encoder if there is none and measures them all."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.spectrogram import Indices, Spectrogram
from lofar_curator.scoring.encoder import Encoder
from lofar_curator.scoring.features import Features, Inputs
from lofar_curator.scoring.inputs import prepare
from lofar_curator.scoring.settings import Training
from lofar_curator.scoring.training import train

MOST_TRAINING_SAMPLES = 6000

# Gives the spectrograms of some rows, one at a time.
Reader = Callable[[Indices], Iterable[Spectrogram]]


def measure(
    read: Reader, count: int, source: Encoder | Training, progress: Progress = silent
) -> tuple[Encoder, Features]:
    """The features of rows 0 to `count`. Only the samples that train the encoder are in memory together."""

    def batches(rows: Indices, stage: str) -> Iterator[Inputs]:
        done = 0
        for batch in prepare(read(rows)):
            done += len(batch)
            progress(stage, done, len(rows))
            yield batch

    rows, parts = np.arange(count), []
    if isinstance(source, Encoder):
        encoder, taught = source, rows[:0]
    else:
        taught = np.sort(np.random.default_rng(source.seed).permutation(count)[:MOST_TRAINING_SAMPLES])
        inputs = Inputs.join(list(batches(taught, "Reading spectrograms")))
        encoder = train(inputs, source, progress)
        parts.append(encoder.extract(inputs))
    rest = np.setdiff1d(rows, taught)
    parts += map(encoder.extract, batches(rest, "Encoding spectrograms"))
    return encoder, Features.join(parts)[np.argsort(np.concatenate([taught, rest]))]
