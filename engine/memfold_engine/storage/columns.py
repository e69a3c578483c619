"""Column types that read back the same from Postgres and SQLite."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
from sqlalchemy import DateTime, Dialect, LargeBinary, TypeDecorator

from memfold_engine.values import NO_VECTOR, Vector


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite would keep the clock's reading and drop its offset."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        # Postgres answers in its own zone, where adding a duration would go wrong when the clocks change.
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Embedding(TypeDecorator[Vector]):
    """A vector at half precision, which halves its bytes and moves a cosine by under 0.001."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Vector | None, dialect: Dialect) -> bytes | None:
        return None if value is None else packed(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Vector:
        return np.frombuffer(value, dtype="<f2").astype(np.float32) if value else NO_VECTOR


def packed(vector: Vector) -> bytes | None:
    return vector.astype("<f2").tobytes() or None


def offset_of(time: datetime) -> int:
    offset = time.utcoffset()
    return int(offset.total_seconds()) if offset else 0


def at_offset(time: datetime, seconds: int) -> datetime:
    return time.astimezone(timezone(timedelta(seconds=seconds)) if seconds else UTC)


def now() -> datetime:
    return datetime.now(UTC)
