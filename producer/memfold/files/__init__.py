"""Reads events from chat exports, tables and notes, and writes events to files."""
