"""Alembic's scripts, for Postgres and SQLite. `Database.migrate` runs them."""
