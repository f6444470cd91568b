"""Dataset versions and their members, which never change."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "dataset_versions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text(collation="NOCASE"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("manifest", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_dataset_versions"),
        sa.UniqueConstraint("name", "number", name="uq_dataset_versions_name_number"),
    )
    version_key = sa.ForeignKey("dataset_versions.id", name="fk_dataset_members_version_id")
    op.create_table(
        "dataset_members",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("version_id", sa.Integer, version_key, nullable=False),
        sa.Column(
            "sample_id",
            sa.Integer,
            sa.ForeignKey("samples.id", name="fk_dataset_members_sample_id"),
            nullable=False,
        ),
        sa.Column("split", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("array", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_dataset_members"),
    )
    op.create_index("ix_dataset_members_version_id", "dataset_members", ["version_id"])
    for table in ("dataset_versions", "dataset_members"):
        for name, event in (("kept", "DELETE"), ("fixed", "UPDATE")):
            op.execute(
                f"CREATE TRIGGER {table}_{name} BEFORE {event} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'a dataset version never changes'); END"
            )
