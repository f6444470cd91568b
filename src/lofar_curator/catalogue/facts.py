"""Adding, retiring and restoring facts: the one mechanism behind history and undo."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Table, and_, func, literal, null, or_, select

from lofar_curator.catalogue.database import Edit

_BOOKKEEPING = ("id", "change_id", "retired_by", "restores")


def among(column: ColumnElement[Any], values: Iterable[str | int]) -> ColumnElement[bool]:
    """`IN`, for more values than SQLite takes as parameters."""
    listed = func.json_each(json.dumps(list(values))).table_valued("value")
    return column.in_(select(listed.c.value))


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def current(table: FromClause, as_of: int | None = None) -> ColumnElement[bool]:
    """The facts that hold now, or that held just after the change `as_of`."""
    if as_of is None:
        return table.c.retired_by.is_(None)
    return and_(table.c.change_id <= as_of, or_(table.c.retired_by.is_(None), table.c.retired_by > as_of))


def version(table: FromClause) -> ColumnElement[int]:
    """Shared by a fact and the copies of it that undo has put back."""
    return func.coalesce(table.c.restores, table.c.id)


def add(edit: Edit, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        edit.execute(table.insert().values(change_id=edit.id), rows)
        edit.touched = True


def retire(edit: Edit, table: Table, *conditions: ColumnElement[bool]) -> None:
    retired = edit.execute(table.update().where(current(table), *conditions).values(retired_by=edit.id))
    edit.touched |= retired.rowcount > 0


def revert(edit: Edit, table: Table, change_id: int, spare: Collection[tuple[Any, ...]] = ()) -> int:
    """Put back what a change did to one table, and return how many edits were left alone.

    An edit is left alone if it has been edited since, or if it added a fact whose key is in `spare`.
    """
    key = [table.c[name] for name in table.info["key"]]

    def by_key(value: ColumnElement[int], *conditions: ColumnElement[bool]) -> dict[tuple[Any, ...], int]:
        return {tuple(row[1:]): row[0] for row in edit.execute(select(value, *key).where(*conditions))}

    added = by_key(version(table), table.c.change_id == change_id)
    retired = by_key(table.c.id, table.c.retired_by == change_id, table.c.change_id != change_id)
    touched = added.keys() | retired.keys()
    if not touched:
        return 0
    near = (current(table), among(key[0], {each[0] for each in touched}))
    versions, ids = by_key(version(table), *near), by_key(table.c.id, *near)
    intact = {
        each
        for each in touched
        if versions.get(each) == added.get(each) and (each in retired or each not in spare)
    }
    retire(edit, table, among(table.c.id, (ids[each] for each in intact if each in ids)))
    content = [column for column in table.c if column.name not in _BOOKKEEPING]
    originals = select(null(), literal(edit.id), null(), version(table), *content).where(
        among(table.c.id, (retired[each] for each in intact if each in retired))
    )
    columns = [*_BOOKKEEPING, *(column.name for column in content)]
    edit.touched |= edit.execute(table.insert().from_select(columns, originals)).rowcount > 0
    return len(touched) - len(intact)
