"""Keeping the index true to SQL."""
