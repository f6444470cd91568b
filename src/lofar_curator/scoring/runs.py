"""The latest scoring run of a workspace, and ranking the current labels by it. None of this needs PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from lofar_curator.catalogue import samples, scores
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.errors import NotFoundError
from lofar_curator.files import placing
from lofar_curator.model.labels import State
from lofar_curator.model.records import LabelClass, Sample
from lofar_curator.model.scores import Queue, Ranking
from lofar_curator.model.spectrogram import Floats, Indices
from lofar_curator.model.wording import count
from lofar_curator.scoring.evidence import Evidence
from lofar_curator.scoring.labelling import Labelling
from lofar_curator.scoring.sufficiency import vetted
from lofar_curator.workspace import Workspace

RUN_FILE = "scores.npz"


@dataclass(frozen=True)
class Snapshot:
    """A workspace's samples and labels just after one change."""

    change_id: int
    samples: list[Sample]
    index: ClassIndex

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        with workspace.catalogue.read() as transaction:
            return cls(transaction.last_change(), samples.find(transaction), ClassIndex(transaction))

    @property
    def classes(self) -> list[LabelClass]:
        """Those that are in use, in the order of the labelling's columns."""
        used = {name for sample in self.samples if is_known(sample) for name in sample.label.classes}
        return [each for each in self.index.active if each.name in used]

    @property
    def observations(self) -> list[str]:
        return sorted({sample.observation for sample in self.samples})

    def labelling(self) -> Labelling:
        names = [each.name for each in self.classes]
        known = np.array([is_known(sample) for sample in self.samples], bool)
        rows = [[name in sample.label.classes for name in names] for sample in self.samples]
        classes = np.array(rows, bool).reshape(len(known), len(names)) & known[:, None]
        number = {name: number for number, name in enumerate(self.observations)}
        return Labelling(
            classes, known, np.array([number[each.observation] for each in self.samples], np.intp)
        )


def is_known(sample: Sample) -> bool:
    """Whether the scorer learns from a sample's label, and doubts it."""
    return sample.state in (State.NORMAL, State.ANOMALOUS) and sample.exclusion is None


@dataclass(frozen=True)
class Run:
    """
    sample_ids, digests  the sample in each row of the evidence, and its data at the time
    class_ids            the class in each column of the evidence's head
    places               (sample, 2): where each lies on the map
    """

    sample_ids: Indices
    digests: NDArray[np.bytes_]
    class_ids: Indices
    places: Floats
    evidence: Evidence

    @classmethod
    def of(cls, snapshot: Snapshot, evidence: Evidence, places: Floats) -> Self:
        ids, digests = zip(*((sample.id, sample.array.digest) for sample in snapshot.samples), strict=True)
        class_ids = np.array([each.id for each in snapshot.classes], np.intp)
        return cls(np.array(ids), np.array(digests, np.bytes_), class_ids, places, evidence)

    def save(self, workspace: Workspace) -> None:
        arrays = vars(self) | vars(self.evidence)
        del arrays["evidence"]
        with placing(workspace.models / RUN_FILE) as temporary, temporary.open("wb") as file:
            np.savez(file, **arrays)

    def rows_of(self, wanted: Sequence[Sample]) -> Indices:
        """-1 for a sample that came, or whose data were replaced, after the run."""
        keys = zip(self.sample_ids.tolist(), self.digests.astype(str).tolist(), strict=True)
        row_of = {key: row for row, key in enumerate(keys)}
        return np.array([row_of.get((sample.id, sample.array.digest), -1) for sample in wanted], np.intp)


def run_stamp(workspace: Workspace) -> str | None:
    """Differs from one run to the next. None if the workspace has not been scored."""
    path = workspace.models / RUN_FILE
    return f"{status.st_mtime_ns}-{status.st_size}" if path.exists() and (status := path.stat()) else None


def latest_run(workspace: Workspace) -> Run:
    if (stamp := run_stamp(workspace)) is None:
        raise NotFoundError(
            "this workspace has not been scored yet; run `lofar-curate score`, or start it under Review in the app"
        )
    return _load(workspace.models / RUN_FILE, stamp)


@lru_cache(1)
def _load(path: Path, stamp: str) -> Run:
    try:
        with path.open("rb") as file, np.load(file) as saved:
            evidence = Evidence(*(saved[field.name] for field in fields(Evidence)))
            return Run(saved["sample_ids"], saved["digests"], saved["class_ids"], saved["places"], evidence)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise NotFoundError(f"{path} cannot be read ({error}); run `lofar-curate score` again") from error


def rerank(workspace: Workspace) -> Ranking:
    """Bring the queues up to date with the labels, if they are not. Nothing is trained."""
    with workspace.catalogue.read() as transaction:
        ranking, change_id = scores.ranking(transaction), transaction.last_change()
    stamp = run_stamp(workspace)
    if ranking and (ranking.run, ranking.change_id) == (stamp, change_id):
        return ranking

    from lofar_curator.scoring.ranking import Ranker  # It brings scipy, which a plain listing can do without.

    run, everything = latest_run(workspace), Snapshot.of(workspace)
    rows = run.rows_of(everything.samples)
    snapshot = replace(
        everything, samples=[each for each, row in zip(everything.samples, rows, strict=True) if row >= 0]
    )
    if not snapshot.samples:
        raise NotFoundError("none of these samples has been scored; run `lofar-curate score` again")
    evidence = run.evidence.select(rows[rows >= 0])
    evidence = replace(evidence, head=_head_by_current_class(evidence.head, run.class_ids, snapshot))
    with workspace.catalogue.read() as transaction:
        undecided = scores.undecided_observations(transaction)
    kept = [row for row, name in enumerate(snapshot.observations) if name not in undecided]
    ranker = Ranker(evidence, snapshot.labelling(), [each.name for each in snapshot.classes], kept)

    notes = ranker.limits()
    if unscored := len(everything.samples) - len(snapshot.samples):
        notes.append(f"Score again to take in {count(unscored, 'new sample')}.")
    if np.isnan(evidence.head).any():
        notes.append(
            "Some classes have had their first labels since the last run. Score again to learn them."
        )
    listed = [(row, sample) for row, sample in enumerate(snapshot.samples) if sample.exclusion is None]
    suspects = [vetted(sample, ranker.suspect(row)) for row, sample in listed if is_known(sample)]
    unlabelled = [vetted(sample, ranker.suggest(row)) for row, sample in listed if not is_known(sample)]
    observations = ranker.observations(snapshot.observations)
    ranking = Ranking(str(stamp), snapshot.change_id, notes)
    with workspace.catalogue.write() as transaction:
        scores.replace_queue(transaction, Queue.SAMPLE, suspects)
        scores.replace_queue(transaction, Queue.UNLABELLED, unlabelled)
        scores.replace_ranking(transaction, ranking, observations)
    return ranking


def _head_by_current_class(head: Floats, class_ids: Indices, snapshot: Snapshot) -> Floats:
    """Merged classes pool their columns, and a class that the head never saw gets NaN."""
    existing = {each.id for each in snapshot.index.existing}
    now = np.array([snapshot.index.resolve(id_).id if id_ in existing else -1 for id_ in class_ids.tolist()])
    classes = snapshot.classes
    columns = np.empty((*head.shape[:2], len(classes)), np.float32)
    for column, each in enumerate(classes):
        columns[..., column] = np.fmax.reduce(head[..., now == each.id], axis=2, initial=np.nan)
    return columns
