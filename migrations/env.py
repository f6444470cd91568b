"""Runs migrations inside the transaction that `catalogue.schema` has begun.

Avoid Alembic's batch mode: it drops triggers, and with foreign keys on it deletes child rows.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
