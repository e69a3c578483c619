"""The stores of an evaluation: one with a user's events, and a fresh copy of it for each compression."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from memfold_engine.engine import Engine
from memfold_engine.indexer import sync
from memfold_engine.prompt.rendering import render
from memfold_engine.storage import events, outbox, users
from memfold_engine.storage.users import Owner
from memfold_engine.values import verbatim
from memfold_schemas.errors import Unavailable


@contextmanager
def copy_of(closed: Engine) -> Iterator[Engine]:
    """Events are embedded once, yet no run sees another's topics, notes or queries."""
    with TemporaryDirectory(prefix="memfold-") as home:
        shutil.copytree(closed.settings.home, home, dirs_exist_ok=True)
        with closing(Engine(closed.settings.model_copy(update={"home": Path(home)}))) as engine:
            yield engine


def index_all(engine: Engine) -> None:
    """Recall works without the index, but its results and its latency would not be those of a server."""
    sync.prepare(engine)
    while True:
        with engine.database.read() as connection:
            behind = outbox.backlog(connection)
        if behind.error:
            raise Unavailable(f"The events could not be indexed: {behind.error}")
        if not behind.users:
            return
        sync.sync_next(engine)


def whole_history(engine: Engine, owner: Owner) -> str:
    """Every event, with dates and speakers as a context has them."""
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        said = events.whole(connection, user.id, events.between(0, user.last_seq)) if user else []
    return render(verbatim(event) for event in said)
