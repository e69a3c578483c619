"""Each module reads one file format.

A JSON format has NAME, `matches(record)` and `read(record)`, and is listed in `records`.
"""
