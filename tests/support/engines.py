"""Fixtures that build an engine."""
