"""Scoring a workspace from start to end."""

from collections.abc import Sequence
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from lofar_curator.errors import InvalidError
from lofar_curator.files import placing
from lofar_curator.model.progress import Progress, silent
from lofar_curator.model.records import Sample
from lofar_curator.model.scores import Ranking
from lofar_curator.scoring.encoder import Encoder
from lofar_curator.scoring.features import Features
from lofar_curator.scoring.gathering import gather
from lofar_curator.scoring.measuring import MOST_TRAINING_SAMPLES, Reader, measure
from lofar_curator.scoring.runs import Run, Snapshot, rerank
from lofar_curator.scoring.settings import DEFAULT_TRAINING, Training
from lofar_curator.scoring.space import flat_map
from lofar_curator.workspace import Workspace


def score(
    workspace: Workspace,
    training: Training = DEFAULT_TRAINING,
    *,
    encoder: Path | None = None,
    retrain: bool = False,
    progress: Progress = silent,
) -> Ranking:
    """Fill the review queues. No label is changed, and a run that is stopped leaves the last one in place.

    The encoder is the file `encoder`; or else the workspace's own, which is trained when none fits.
    """
    snapshot = Snapshot.of(workspace)
    if not snapshot.samples:
        raise InvalidError("there are no samples to score; ingest some first")
    if encoder and retrain:
        raise InvalidError("an encoder is either given or retrained, not both")
    model = Encoder.load(encoder) if encoder else None
    if not (model or retrain):
        model = saved_encoder(workspace, training, len(snapshot.samples))
    _, features = encode(workspace, snapshot.samples, model or training, progress)
    evidence = gather(features, snapshot.labelling(), training.seed, progress)
    progress("Drawing the map", 0, 1)
    Run.of(snapshot, evidence, flat_map(evidence.directions, training.seed)).save(workspace)
    progress("Drawing the map", 1, 1)
    return rerank(workspace)


def score_as_job(workspace: Workspace, progress: Progress) -> str:
    """For the app, which is left a core to answer with."""
    threads = max(1, torch.get_num_threads() - 1)
    torch.set_num_threads(threads)
    with threadpool_limits(threads):
        score(workspace, progress=progress)
    return "The review queues are ready"


def encode(
    workspace: Workspace, samples: Sequence[Sample], source: Encoder | Training, progress: Progress
) -> tuple[Encoder, Features]:
    """The features of these samples. An encoder that had to be trained for them is saved."""
    encoder, features = measure(reader(workspace, samples), len(samples), source, progress)
    if encoder is not source:
        with placing(_encoder_path(workspace, encoder.training)) as temporary:
            temporary.write_bytes(encoder.to_bytes())
    return encoder, features


def reader(workspace: Workspace, samples: Sequence[Sample]) -> Reader:
    return lambda rows: (workspace.spectrogram(samples[row]) for row in workspace.store.releasing(rows))


def saved_encoder(workspace: Workspace, training: Training, samples: int) -> Encoder | None:
    """The saved encoder, unless it was trained in another way or on under half of what there is now."""
    try:
        encoder = Encoder.load(_encoder_path(workspace, training))
    except InvalidError:  # Absent, damaged or of another version: it can always be trained again.
        return None
    enough = 2 * encoder.samples >= min(samples, MOST_TRAINING_SAMPLES)
    return encoder if enough and encoder.training == training else None


def _encoder_path(workspace: Workspace, training: Training) -> Path:
    return workspace.models / f"encoder-{training.objective}.safetensors"
