"""Samples, labels and their history."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text(collation="NOCASE")


def _required(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _change(table: str, column: str, *, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey("changes.id", name=f"fk_{table}_{column}", deferrable=True, initially="DEFERRED")
    return sa.Column(column, sa.Integer, key, nullable=nullable)


def _reference(table: str, column: str, target: str, *, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}")
    return sa.Column(column, sa.Integer, key, nullable=nullable)


def _table(name: str, *items: Any, unique: tuple[str, ...] = (), indexed: tuple[str, ...] = ()) -> None:
    constraints = [sa.UniqueConstraint(*unique, name=f"uq_{name}_{'_'.join(unique)}")] if unique else []
    primary_key = sa.PrimaryKeyConstraint("id", name=f"pk_{name}")
    op.create_table(name, _required("id", sa.Integer), *items, primary_key, *constraints)
    for column in indexed:
        op.create_index(f"ix_{name}_{column}", name, [column])


def _forbid(table: str, name: str, event: str, condition: str = "") -> None:
    op.execute(
        f"CREATE TRIGGER {table}_{name} BEFORE {event} ON {table} {condition} "
        "BEGIN SELECT RAISE(ABORT, 'history is append-only'); END"
    )


def _fact_table(name: str, key: list[str], *columns: sa.Column[Any]) -> None:
    _table(
        name,
        _change(name, "change_id"),
        _change(name, "retired_by", nullable=True),
        sa.Column("restores", sa.Integer),
        *columns,
        indexed=("change_id",),
    )
    op.create_index(f"uq_{name}_current", name, key, unique=True, sqlite_where=sa.text("retired_by IS NULL"))
    op.create_index(
        f"ix_{name}_retired_by", name, ["retired_by"], sqlite_where=sa.text("retired_by IS NOT NULL")
    )
    fixed = ", ".join(["id", "change_id", "restores", *(column.name for column in columns)])
    _forbid(name, "kept", "DELETE")
    _forbid(name, "fixed", f"UPDATE OF {fixed}")
    _forbid(name, "retired_once", "UPDATE OF retired_by", "WHEN old.retired_by IS NOT NULL")


def upgrade() -> None:
    _create_data_tables()
    _create_fact_tables()


def _create_data_tables() -> None:
    _table(
        "changes",
        _required("at", sa.Double),
        _required("author"),
        _required("origin"),
        sa.Column("view", sa.Text),
        _required("kind"),
        _required("summary"),
        sa.Column("request_id", sa.Text),
        sa.Column("client", sa.Text),
        _reference("changes", "undoes", "changes", nullable=True),
        unique=("request_id",),
        indexed=("undoes",),
    )
    _forbid("changes", "kept", "DELETE")
    _forbid("changes", "fixed", "UPDATE")
    _table(
        "sheets",
        _required("name", NAME),
        _required("observation", NAME),
        _required("sap", sa.Integer),
        _required("part"),
        _required("band", NAME),
        sa.Column("start", sa.Double),
        _required("verified", sa.Boolean),
        sa.Column("baseline_rows", sa.JSON),
        sa.Column("extent", sa.JSON),
        unique=("name",),
        indexed=("observation",),
    )
    _table(
        "samples",
        _change("samples", "change_id"),
        _required("name", NAME),
        _reference("samples", "sheet_id", "sheets"),
        _required("station", NAME),
        _required("block"),
        _required("row", sa.Integer),
        _required("digest"),
        _required("n_times", sa.Integer),
        _required("n_frequencies", sa.Integer),
        _required("polarisations"),
        _required("missing_share", sa.Double),
        unique=("name",),
        indexed=("sheet_id", "station"),
    )
    _table(
        "sources",
        _reference("sources", "sheet_id", "sheets"),
        _required("path"),
        _required("stamp"),
        _required("options"),
        _required("complete", sa.Boolean),
        unique=("path", "sheet_id"),
        indexed=("sheet_id",),
    )


def _create_fact_tables() -> None:
    _fact_table(
        "classes",
        ["class_id"],
        _required("class_id", sa.Integer),
        _required("name"),
        _required("description"),
        sa.Column("hotkey", sa.Text),
        _required("aliases", sa.JSON),
        _required("ignored", sa.Boolean),
        sa.Column("merged_into", sa.Integer),
    )
    _fact_table(
        "labels",
        ["sample_id"],
        _reference("labels", "sample_id", "samples"),
        _required("state"),
        _required("class_ids"),
        _required("annotator", NAME),
        _required("at", sa.Double),
        sa.Column("opinions", sa.JSON),
        sa.Column("original_name", sa.Text),
    )
    op.create_index(
        "ix_labels_lookup", "labels", ["sample_id", "retired_by", "change_id", "state", "class_ids"]
    )
    _fact_table(
        "exclusions", ["scope", "target"], _required("scope"), _required("target", NAME), _required("reason")
    )
    _fact_table(
        "notes",
        ["sample_id", "written_in"],
        _reference("notes", "sample_id", "samples"),
        _change("notes", "written_in"),
        _required("text"),
    )
    _fact_table(
        "pins",
        ["class_id", "sample_id"],
        _required("class_id", sa.Integer),
        _reference("pins", "sample_id", "samples"),
    )
    _fact_table(
        "hints",
        ["observation", "sap", "station", "fault"],
        _required("observation"),
        _required("sap", sa.Integer),
        _required("station"),
        _required("fault"),
        _required("comment"),
    )
    _fact_table(
        "verdicts",
        ["sample_id", "kind"],
        _reference("verdicts", "sample_id", "samples"),
        _required("kind"),
        _required("label_version", sa.Integer),
        _required("kept", sa.Boolean),
    )
    op.create_index("ix_verdicts_sample_id", "verdicts", ["sample_id"])
