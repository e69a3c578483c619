"""The vectors of recent queries, which raise the salience of what was asked about."""

import threading
from collections import defaultdict
from datetime import datetime

from memfold_engine.engine import Engine
from memfold_engine.storage import queries, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.coverage import Coverage
from memfold_engine.values import Vector


class QueryLog:
    """Query vectors on their way to SQL. They are written in the background, so that a read waits for no write."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: dict[tuple[int, int], dict[datetime, Vector]] = defaultdict(dict)

    def add(self, user: Coverage, vector: Vector) -> None:
        with self._lock:
            own = self._asked[user.id, user.erasures]
            own[now()] = vector
            if len(own) > queries.KEPT:
                del own[next(iter(own))]

    def flush(self, engine: Engine) -> None:
        with self._lock:
            asked, self._asked = self._asked, defaultdict(dict)
        for (user_id, erasures), vectors in asked.items():
            with engine.database.write() as connection:
                user = users.get(connection, user_id, lock=True)
                if user and user.erasures == erasures:
                    queries.add(connection, user_id, vectors)


def query_log(engine: Engine) -> QueryLog:
    return engine.once("query_log", QueryLog)
