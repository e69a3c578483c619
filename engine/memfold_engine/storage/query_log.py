"""The vectors of recent recall queries, held in the process until they are written to SQL."""

import threading
from collections import defaultdict
from datetime import datetime

from memfold_engine.storage import queries, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.database import Database
from memfold_engine.values import Vector


class QueryLog:
    """A background thread calls `flush`, so that a recall does not wait for a write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._asked: dict[tuple[int, int], dict[datetime, Vector]] = defaultdict(dict)

    def add(self, user: Coverage, vector: Vector) -> None:
        with self._lock:
            own = self._asked[user.id, user.erasures]
            own[now()] = vector
            if len(own) > queries.KEPT:
                del own[next(iter(own))]

    def flush(self) -> None:
        with self._lock:
            asked, self._asked = self._asked, defaultdict(dict)
        for (user_id, erasures), vectors in asked.items():
            with self._database.write() as connection:
                user = users.get(connection, user_id, lock=True)
                if user and user.erasures == erasures:
                    queries.add(connection, user_id, vectors)
