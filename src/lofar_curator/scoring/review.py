"""Working through what the scorer found: the queues, verdicts on them, and similar samples."""

from dataclasses import dataclass

import numpy as np

from lofar_curator.catalogue import exclusions, labels, samples, scores, verdicts
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.errors import InvalidError, NotFoundError
from lofar_curator.model.filters import EVERYTHING, SampleFilter
from lofar_curator.model.labels import Label
from lofar_curator.model.records import Sample
from lofar_curator.model.scores import WORTH_A_LOOK, Finding, ObservationFinding, Queue
from lofar_curator.model.spectrogram import Floats, Indices, Mask
from lofar_curator.scoring.features import GRID
from lofar_curator.scoring.runs import Run, is_known, latest_run, rerank, run_stamp
from lofar_curator.workspace import Workspace

RECENT_REVIEWS = 20


def _threshold(queue: Queue) -> float | None:
    """The score below which a queue's entries are not worth a person's time."""
    return WORTH_A_LOOK if queue in (Queue.SAMPLE, Queue.OBSERVATION) else None


def suspects(
    workspace: Workspace,
    queue: Queue | str = Queue.SAMPLE,
    where: SampleFilter = EVERYTHING,
    *,
    everything: bool = False,
    limit: int | None = None,
) -> list[tuple[Sample, Finding]]:
    """The samples that wait in a queue, highest score first. `everything` includes the least doubtful."""
    if queue not in (Queue.SAMPLE, Queue.UNLABELLED, Queue.MISCLASSIFIED):
        raise InvalidError(f"the queues of samples are sample, unlabelled and misclassified, not {queue}")
    if queue == Queue.MISCLASSIFIED:
        with workspace.catalogue.read() as transaction:
            return _misclassified(transaction, where)[:limit]
    rerank(workspace)
    least = None if everything else _threshold(Queue(queue))
    with workspace.catalogue.read() as transaction:
        return scores.waiting(transaction, Queue(queue), where, least=least, limit=limit)


def _misclassified(
    transaction: Transaction, where: SampleFilter = EVERYTHING
) -> list[tuple[Sample, Finding]]:
    """Mistaking one class for another is no mistake once the two have been merged."""
    found = scores.waiting(transaction, Queue.MISCLASSIFIED, where)
    return [(sample, finding) for sample, finding in found if finding.suggestion != sample.label]


def suspect_observations(
    workspace: Workspace, where: SampleFilter = EVERYTHING, *, everything: bool = False
) -> list[ObservationFinding]:
    """Observations whose labels seem wrong as a whole, most doubtful first."""
    rerank(workspace)
    with workspace.catalogue.read() as transaction:
        return scores.waiting_observations(transaction, where, least=0 if everything else WORTH_A_LOOK)


@dataclass(frozen=True)
class Standing:
    """
    waiting  how many entries each queue has
    hits     for the latest reviews, oldest first, whether the label needed a change
    notes    what the scorer could not judge
    ranked   false if there is no scoring run, or none that can be used
    """

    waiting: dict[Queue, int]
    hits: list[bool]
    notes: list[str]
    ranked: bool


def standing(workspace: Workspace) -> Standing:
    try:
        notes, ranked = rerank(workspace).notes, True
    except NotFoundError as error:  # No run, a damaged one, or one about other data.
        notes, ranked = [str(error)] if run_stamp(workspace) else [], False
    with workspace.catalogue.read() as transaction:
        waiting = dict.fromkeys(Queue, 0) | {Queue.MISCLASSIFIED: len(_misclassified(transaction))}
        if ranked:
            for queue in (Queue.SAMPLE, Queue.UNLABELLED):
                waiting[queue] = scores.count_waiting(transaction, queue, _threshold(queue))
            waiting[Queue.OBSERVATION] = len(scores.waiting_observations(transaction, least=WORTH_A_LOOK))
        return Standing(waiting, scores.recent_hits(transaction, RECENT_REVIEWS), notes, ranked)


def decide(edit: Edit, name: str, label: Label | None = None, exclusion: str | None = None) -> None:
    """Settle a sample in review: keep its label, give it `label`, or exclude it for the reason `exclusion`."""
    if label is not None and exclusion is not None:
        raise InvalidError("a verdict gives a label or an exclusion, not both")
    sample = samples.named(edit, name)
    if exclusion is not None:
        exclusions.exclude(edit, [sample.name], exclusion)
    elif label is not None:
        labels.assign(edit, [sample.id], label)
    if kept := not edit.touched:
        edit.summary = f"Kept the label of {sample.name}"
    # Only doubts about a label count towards the hit rate. An exclusion settles a sample only while it stands.
    if exclusion is None:
        kind = verdicts.Kind.REVIEW if is_known(sample) else verdicts.Kind.SUGGESTION
        verdicts.record(edit, kind, [sample.id], kept=kept)
    elif is_known(sample):
        verdicts.record(edit, verdicts.Kind.EXCLUSION, [sample.id], kept=kept)


def keep_observation(edit: Edit, observation: str) -> None:
    """Take an observation off the queue until one of its labels changes."""
    if not (ids := samples.matching_ids(edit, SampleFilter(observations=[observation]))):
        raise NotFoundError(f"there is no observation {observation}")
    verdicts.record(edit, verdicts.Kind.OBSERVATION, ids, kept=True)
    edit.summary = f"Kept the labels of {observation}"


@dataclass(frozen=True)
class Closeup:
    """
    anomaly     in robust standard deviations of the normal samples
    heat        (8, 8) over time and frequency, in the same unit
    neighbours  the most similar labelled samples
    """

    anomaly: float
    heat: Floats
    neighbours: list[Sample]


def closeup(workspace: Workspace, sample: Sample, neighbours: int = 6) -> Closeup:
    """Half of the neighbours are the nearest of all, and half the nearest from other observations."""
    run = latest_run(workspace)
    row = _row(run, sample)
    nearest = run.evidence.neighbours[row]
    current = _current_samples(workspace, run, np.unique(nearest[nearest >= 0]))
    labelled = {each: found for each, found in current.items() if is_known(found)}
    anywhere, elsewhere = ([each for each in found if each in labelled] for found in nearest.tolist())
    rows = list(dict.fromkeys([*anywhere[: neighbours // 2], *elsewhere, *anywhere]))[:neighbours]
    heat = run.evidence.heat[row].reshape(GRID, GRID)
    return Closeup(float(run.evidence.anomaly[row]), heat, [labelled[each] for each in rows])


def similar(workspace: Workspace, sample: str | Sample, count: int = 48) -> list[Sample]:
    """The samples that look most like this one, labelled or not, most alike first."""
    ids = _by_likeness(workspace, sample)[1 : 1 + count]
    with workspace.catalogue.read() as transaction:
        return samples.by_ids(transaction, ids)


def arranged(workspace: Workspace, ids: list[int], like: str | None = None) -> list[int]:
    """Sample ids by doubt, or by likeness to the sample `like`. Those without a score come last."""
    if like is None:
        rerank(workspace)
        with workspace.catalogue.read() as transaction:
            return scores.by_doubt(transaction, ids)
    rank = {id_: rank for rank, id_ in enumerate(_by_likeness(workspace, like))}
    return sorted(ids, key=lambda id_: rank.get(id_, len(rank)))


def sample_map(workspace: Workspace) -> tuple[list[tuple[str, Label]], Floats]:
    """The scored samples' names and labels, and (sample, 2) places from 0 to 1 at which similar ones lie close."""
    run = latest_run(workspace)
    with workspace.catalogue.read() as transaction:
        rows, named = np.flatnonzero(_is_current(transaction, run)), samples.names_and_labels(transaction)
    return [named[id_] for id_ in run.sample_ids[rows].tolist()], run.places[rows]


def _by_likeness(workspace: Workspace, sample: str | Sample) -> list[int]:
    """The ids of the scored samples, starting with this one's own."""
    run = latest_run(workspace)
    row = _row(run, workspace.sample(sample) if isinstance(sample, str) else sample)
    likeness = run.evidence.directions @ run.evidence.directions[row]
    likeness[row] = np.inf
    order = np.argsort(-likeness, kind="stable")
    with workspace.catalogue.read() as transaction:
        ids: list[int] = run.sample_ids[order[_is_current(transaction, run)[order]]].tolist()
    return ids


def _is_current(transaction: Transaction, run: Run) -> Mask:
    """(row,): false where a sample's data were replaced after the run."""
    now = samples.digests(transaction)
    return np.asarray(
        run.digests == np.array([now.get(id_, "") for id_ in run.sample_ids.tolist()], np.bytes_)
    )


def _row(run: Run, sample: Sample) -> int:
    rows = np.flatnonzero((run.sample_ids == sample.id) & (run.digests == sample.array.digest.encode()))
    if not len(rows):
        raise NotFoundError(f"{sample.name} is newer than the last scoring run; score again")
    return int(rows[0])


def _current_samples(workspace: Workspace, run: Run, rows: Indices) -> dict[int, Sample]:
    """The sample in each of these rows, in order, without those whose data were replaced after the run."""
    with workspace.catalogue.read() as transaction:
        found = samples.by_ids(transaction, run.sample_ids[rows].tolist())
    scored = zip(rows.tolist(), found, run.digests[rows].astype(str).tolist(), strict=True)
    return {row: sample for row, sample, digest in scored if sample.array.digest == digest}
