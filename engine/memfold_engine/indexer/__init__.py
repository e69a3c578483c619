"""Keeping the index in step with SQL."""
