"""Keeps a spreadsheet from running text as a formula, in a way that can be undone."""

_FORMULA = tuple("=+-@＝＋－＠")


def escape(value: str) -> str:
    return f"'{value}" if _needs_escape(value) else value


def unescape(cell: str) -> str:
    """The value of a cell. Space around it is padding, unless the cell is escaped."""
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell.strip()


def _needs_escape(value: str) -> bool:
    bare = value.lstrip("'")
    return bare.startswith(_FORMULA) or bare != bare.strip()
