"""The list of changes, and undo."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, select

from lofar_curator.catalogue import facts, tables
from lofar_curator.catalogue.classes import ClassIndex, ids_in_labels
from lofar_curator.catalogue.database import Edit, Transaction
from lofar_curator.catalogue.tables import changes
from lofar_curator.errors import ConflictError, InvalidError, NotFoundError
from lofar_curator.model.labels import Actor
from lofar_curator.model.records import Change, ChangeKind
from lofar_curator.model.wording import count


def recent(
    transaction: Transaction,
    limit: int | None = None,
    *,
    before: int | None = None,
    author: str | None = None,
) -> list[Change]:
    """Newest first."""
    conditions = [changes.c.id < before] if before else []
    return _load(transaction, conditions + ([changes.c.author == author] if author else []), limit)


def by_ids(transaction: Transaction, ids: Iterable[int]) -> dict[int, Change]:
    return {change.id: change for change in _load(transaction, [facts.among(changes.c.id, ids)])}


def data_version(transaction: Transaction) -> int:
    """The newest change that added or replaced data. Pictures stay valid for as long as this is the same."""
    return _load(transaction, [changes.c.kind == ChangeKind.DATA.value], 1)[0].id


def by_request(transaction: Transaction, request_id: str) -> Change | None:
    return next(iter(_load(transaction, [changes.c.request_id == request_id])), None)


def last_undoable(transaction: Transaction, actor: Actor) -> Change:
    """The actor's newest change that still stands. Undos are passed over, so repeating walks back."""
    mine = [
        changes.c.author == actor.name,
        changes.c.kind.not_in([ChangeKind.DATA.value, ChangeKind.UNDO.value]),
    ]
    # Two people may share a name, so a browser tab keeps to its own changes, and never takes another tab's.
    if actor.client:
        has_own = bool(_load(transaction, [*mine, changes.c.client == actor.client], 1))
        newest = select(func.max(changes.c.id)).scalar_subquery()
        mine.append(
            changes.c.client == actor.client
            if has_own
            else changes.c.client.is_(None) & (changes.c.id == newest)
        )
    page = _load(transaction, mine, 50)
    while page:
        for change in page:
            if change.undoable:
                return change
        page = _load(transaction, [*mine, changes.c.id < page[-1].id], 50)
    raise NotFoundError(
        f"{'this tab' if actor.client else actor.name} has nothing to undo; the history has every change"
    )


def undo(edit: Edit, change_id: int | None = None) -> None:
    """Revert a change, by default the actor's last. What has been edited since is left alone."""
    change = (
        last_undoable(edit, edit.actor) if change_id is None else by_ids(edit, [change_id]).get(change_id)
    )
    if change is None:
        raise NotFoundError(f"there is no change {change_id}")
    if change.undone:
        raise ConflictError(f"change {change.id} has already been undone")
    if not change.undoable:
        raise InvalidError(f"change {change.id} added data, which is never removed; exclude it instead")
    left_alone = 0
    for table in tables.FACT_TABLES:
        in_use = ids_in_labels(edit, facts.current(tables.labels)) if table is tables.classes else ()
        left_alone += facts.revert(edit, table, change.id, [(id_,) for id_ in in_use])
    _require_sound_classes(edit, change)
    # Recorded even if nothing was left to revert, so that the next undo moves on to the change before.
    edit.touched, edit.undoes = True, change.id
    edit.summary = f"Undid change {change.id}" + ("" if change.undoes else f": {change.summary}")
    if left_alone:
        edit.summary += f" ({count(left_alone, 'later edit')} left alone)"


def _require_sound_classes(edit: Edit, change: Change) -> None:
    index = ClassIndex(edit)
    needed = ids_in_labels(edit, tables.labels.c.change_id == edit.id)
    try:
        index.check()
        for class_id in needed - {each.id for each in index.existing}:
            raise InvalidError(f"the class {index.resolve(class_id).name} is gone; undo its removal first")
    except InvalidError as error:
        raise ConflictError(f"change {change.id} cannot be undone now: {error}") from error


def _load(
    transaction: Transaction, conditions: list[ColumnElement[bool]], limit: int | None = None
) -> list[Change]:
    rows = transaction.execute(
        select(changes).where(*conditions).order_by(changes.c.id.desc()).limit(limit)
    ).all()
    undone = _undone(transaction, [row.id for row in rows])
    return [
        Change(
            row.id,
            facts.moment(row.at),
            row.author,
            row.origin,
            row.view,
            ChangeKind(row.kind),
            row.summary,
            row.undoes,
            row.id in undone,
        )
        for row in rows
    ]


def _undone(transaction: Transaction, ids: list[int]) -> set[int]:
    """A change is undone if it has an undo that is not itself undone."""
    target_of: dict[int, int] = {}
    while ids:
        query = select(changes.c.id, changes.c.undoes).where(facts.among(changes.c.undoes, ids))
        found = {row.id: row.undoes for row in transaction.execute(query)}
        ids = list(found.keys() - target_of.keys())
        target_of |= found
    undone: set[int] = set()
    for undo_id in sorted(target_of, reverse=True):
        if undo_id not in undone:
            undone.add(target_of[undo_id])
    return undone
