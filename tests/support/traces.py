"""Searching every place where erased words could remain."""

from pathlib import Path

from memfold_engine.storage import notes, passages
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.tables import metadata


def rows(engine):
    """Every table's rows, by its name."""
    with engine.database.read() as connection:
        return {name: connection.execute(table.select()).all() for name, table in metadata.tables.items()}


def traces(engine, *words):
    """The columns, and the stream, that hold any of the words in any case."""
    cells = [
        (f"{name}.{column}", value)
        for name, found in rows(engine).items()
        for row in found
        for column, value in row._asdict().items()
        if not hasattr(value, "dtype")
    ]
    cells += [("stream", entry.fields) for entry in engine.stream.everything()] if engine.stream else []
    return {place for place, value in cells if any(word.lower() in str(value).lower() for word in words)}


def stray_points(engine, user_id):
    """Numbers in the index that SQL has no passage or whole note for."""
    with engine.database.read() as connection:
        alive = {"passages": passages.all_keys(connection, user_id, 2**40), "notes": notes.whole(connection, user_id)}
    return {number for kind, kept in alive.items() for number in engine.index.numbers(Shelf(user_id, kind)) - kept}


def files_holding(folder, *needles):
    """Edge reserves hundreds of megabytes of zeros, and at these sizes fills only the start of each file."""
    found = set()
    for path in Path(folder).rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                content = file.read(4 << 20 if "segments" in path.parts else -1)
            found |= {path.name for needle in needles if needle in content}
    return found
