"""Alembic migrations, which create and upgrade every catalogue."""
