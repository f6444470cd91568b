"""Writing labels, and reading where they came from."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Row, func, or_, select

from lofar_curator.catalogue import facts
from lofar_curator.catalogue.classes import ClassIndex
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.catalogue.facts import among
from lofar_curator.catalogue.tables import changes, labels, samples, sheets
from lofar_curator.errors import ConflictError, InvalidError
from lofar_curator.model.labels import UNLABELLED, Label, Opinion, State, Statement
from lofar_curator.model.wording import count, some


class Mode(StrEnum):
    """What becomes of the label that a sample already has. `fill` only labels those that have none."""

    SET = "set"
    ADD = "add"
    REMOVE = "remove"
    FILL = "fill"

    def apply(self, old: Label, given: Label) -> Label:
        if self is Mode.SET:
            return given
        if self is Mode.FILL:
            return given if old == UNLABELLED else old
        if self is Mode.ADD:
            return Label.of(old.classes | given.classes)
        if not old.classes:
            return old
        # Taking the last class away does not say that the sample is normal.
        return Label.of(left) if (left := old.classes - given.classes) else UNLABELLED


def assign(edit: Edit, sample_ids: Sequence[int], label: Label, mode: Mode = Mode.SET) -> None:
    """Give samples a label. Those that already have it are left as they are."""
    if label.state is State.DISPUTED:
        raise InvalidError("only an import can mark a sample as disputed; use unsure")
    if mode in (Mode.ADD, Mode.REMOVE) and not label.classes:
        raise InvalidError(f"only classes can be added or removed, not {label}")
    index = ClassIndex(edit)
    label = Label(label.state, frozenset(index.named(name).name for name in label.classes))
    query = select(labels.c.sample_id, labels.c.state, labels.c.class_ids)
    rows = edit.execute(query.where(facts.current(labels), among(labels.c.sample_id, sample_ids)))
    old = dict.fromkeys(sample_ids, UNLABELLED) | {id_: index.decode(state, ids) for id_, state, ids in rows}
    outcome = {before: Statement(mode.apply(before, label)) for before in set(old.values())}
    new = {id_: outcome[before] for id_, before in old.items() if outcome[before].label != before}
    write(edit, new)
    which, words = describe_samples(edit, list(new)), ", ".join(label.words)
    edit.summary = {
        Mode.SET: f"Cleared the label of {which}" if label == UNLABELLED else f"Labelled {which} {words}",
        Mode.FILL: f"Labelled {which} {words}",
        Mode.ADD: f"Added {words} to {which}",
        Mode.REMOVE: f"Removed {words} from {which}",
    }[mode]


def describe_samples(transaction: Transaction, ids: Sequence[int]) -> str:
    if len(ids) == 1:
        return str(transaction.execute(select(samples.c.name).where(samples.c.id == ids[0])).scalar_one())
    query = select(sheets.c.name).join(samples).where(among(samples.c.id, ids)).distinct().limit(2)
    names = transaction.execute(query).scalars().all()
    return count(len(ids), "sample") + (f" of {names[0]}" if len(names) == 1 else "")


def write(edit: Edit, statements: Mapping[int, Statement]) -> None:
    """Replace the labels of the samples with these ids. Every class must exist."""
    index = ClassIndex(edit)
    encoded = {label: index.encode(label) for label in {each.label for each in statements.values()}}
    facts.retire(edit, labels, among(labels.c.sample_id, statements))
    rows = [
        {
            "sample_id": sample_id,
            "state": each.label.state.value,
            "class_ids": encoded[each.label],
            "annotator": each.annotator or edit.actor.name,
            "at": each.at.timestamp() if each.at else edit.at,
            "opinions": [_encode_opinion(opinion) for opinion in each.opinions] or None,
            "original_name": each.original_name,
        }
        for sample_id, each in statements.items()
        if each.label.state is not State.UNLABELLED
    ]
    facts.add(edit, labels, rows)


def require_unchanged(edit: Edit, sample_ids: Sequence[int], seen: int) -> None:
    """Raise if anyone but this client has touched one of these labels since the change `seen`."""
    touched_by = or_(changes.c.id == labels.c.change_id, changes.c.id == labels.c.retired_by)
    query = (
        select(samples.c.name, changes.c.author)
        .select_from(labels.join(samples).join(changes, touched_by))
        .where(among(labels.c.sample_id, sample_ids), changes.c.id > seen)
    )
    if edit.actor.client:
        query = query.where(changes.c.client.is_distinct_from(edit.actor.client))
    if rows := edit.execute(query).all():
        authors, names = sorted({row.author for row in rows}), sorted({row.name for row in rows})
        raise ConflictError(f"{some(authors)} changed the label of {some(names, 3)} since you last saw it")


def statements(transaction: Transaction, sample_ids: Iterable[int]) -> dict[int, Statement]:
    """The current labels with their provenance. Unlabelled samples are left out."""
    found = _load(transaction, facts.current(labels), among(labels.c.sample_id, sample_ids))
    return {row.sample_id: statement for row, statement in found}


def written_by(transaction: Transaction, client: str) -> set[int]:
    """The samples whose current label this client wrote."""
    query = select(labels.c.sample_id).join(changes, changes.c.id == labels.c.change_id)
    return set(transaction.execute(query.where(facts.current(labels), changes.c.client == client)).scalars())


def cleared_at(transaction: Transaction, sample_ids: Iterable[int]) -> dict[int, datetime]:
    """When someone last took away the label of each of these unlabelled samples. An undo does not count."""
    last = select(labels.c.sample_id, func.max(labels.c.retired_by).label("change_id"))
    latest = last.where(among(labels.c.sample_id, sample_ids)).group_by(labels.c.sample_id).subquery()
    query = select(latest.c.sample_id, changes.c.at).join(changes, changes.c.id == latest.c.change_id)
    return {
        row.sample_id: facts.moment(row.at)
        for row in transaction.execute(query.where(changes.c.undoes.is_(None)))
    }


def timeline(transaction: Transaction, sample_id: int) -> list[tuple[int, Statement]]:
    """Each change of a sample's label, as the change's id and the label that it left. Newest first."""
    found = _load(transaction, labels.c.sample_id == sample_id)
    cleared = {row.retired_by: Statement(UNLABELLED) for row, _ in found if row.retired_by}
    steps = cleared | {row.change_id: statement for row, statement in found}
    return sorted(steps.items(), key=lambda step: -step[0])


def _load(
    transaction: Transaction, *conditions: ColumnElement[bool]
) -> list[tuple[Row[*tuple[Any, ...]], Statement]]:
    index = ClassIndex(transaction)
    return [
        (
            row,
            Statement(
                index.decode(row.state, row.class_ids),
                row.annotator,
                facts.moment(row.at),
                tuple(_decode_opinion(index, opinion) for opinion in row.opinions or ()),
                row.original_name,
            ),
        )
        for row in transaction.execute(select(labels).where(*conditions))
    ]


def _encode_opinion(opinion: Opinion) -> dict[str, Any]:
    at = opinion.at and opinion.at.isoformat()
    return {"annotator": opinion.annotator, "labels": opinion.label.words, "at": at}


def _decode_opinion(index: ClassIndex, stored: Mapping[str, Any]) -> Opinion:
    at = stored["at"] and datetime.fromisoformat(stored["at"])
    return Opinion(stored["annotator"], index.canonical(Label.parse(stored["labels"])), at)
