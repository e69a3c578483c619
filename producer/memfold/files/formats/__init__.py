"""One module a format. A JSON format has NAME, `matches(record)` and `read(record)`, and is listed in `records`."""
