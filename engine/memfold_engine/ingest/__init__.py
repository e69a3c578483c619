"""Turning requests and stream entries into stored events."""
