"""Escapes CSV cells so that a spreadsheet does not run their text as a formula, and unescapes them on reading."""

_FORMULA = tuple("=+-@＝＋－＠")


def escape(value: str) -> str:
    return f"'{value}" if _needs_escape(value) else value


def unescape(cell: str) -> str:
    """Return a cell's value. Space around the value is removed, unless the cell was escaped."""
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell.strip()


def _needs_escape(value: str) -> bool:
    bare = value.lstrip("'")
    return bare.startswith(_FORMULA) or bare != bare.strip()
