"""Measuring what compression costs in answers, on a user's own questions."""
