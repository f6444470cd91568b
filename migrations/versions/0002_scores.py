"""The scorer's review queues."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "rankings",
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("change_id", sa.Integer, nullable=False),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("run", name="pk_rankings"),
    )
    op.create_table(
        "scores",
        sa.Column("queue", sa.Text, nullable=False),
        sa.Column(
            "sample_id", sa.Integer, sa.ForeignKey("samples.id", name="fk_scores_sample_id"), nullable=False
        ),
        sa.Column("label_version", sa.Integer),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("suggestion", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("queue", "sample_id", name="pk_scores"),
    )
    op.create_table(
        "observation_scores",
        sa.Column("observation", sa.Text(collation="NOCASE"), nullable=False),
        sa.Column("doubt", sa.Double, nullable=False),
        sa.Column("label_class", sa.Text, nullable=False),
        sa.Column("missed", sa.Boolean, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("observation", name="pk_observation_scores"),
    )
