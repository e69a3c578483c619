"""Turning events into passages with vectors."""
