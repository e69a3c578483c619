"""Logs: one JSON object a line, with an `action` field and never a user's text."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

from memfold_schemas.errors import MemfoldError

_logger = logging.getLogger("memfold")
_CHATTY = ("httpx", "httpx2", "httpcore", "httpcore2", "openai", "alembic", "celery", "kombu", "huggingface_hub", "mcp")


def log(action: str, level: int = logging.INFO, error: BaseException | None = None, **fields: object) -> None:
    if error:
        fields["error"] = explain(error)
    if "user_id" in fields:
        fields["user_id"] = str(fields["user_id"])  # Tools that read JSON numbers as doubles would round it.
    trace = None if isinstance(error, MemfoldError) else error
    _logger.log(level, action, exc_info=trace, extra={"fields": fields})


def explain(error: BaseException) -> str:
    """Describe an error in words that are safe to log or store.

    Another library's message may quote a user's text, so only the type of such an error is given.
    """
    if isinstance(error, MemfoldError):
        return str(error)
    frames = _frames(error)
    return f"{type(error).__name__} at {frames[-1]}" if frames else type(error).__name__


def _frames(error: BaseException) -> list[str]:
    return [f"{Path(at.filename).name}:{at.lineno} in {at.name}" for at in traceback.extract_tb(error.__traceback__)]


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
        }
        error = record.exc_info[1] if record.exc_info else None
        if record.name == _logger.name:
            line |= {"action": record.msg, **getattr(record, "fields", {})}
        else:
            line |= {"action": record.name, "message": explain(error) if error else record.getMessage()}
        if error:
            line["trace"] = _frames(error)
        return json.dumps(line, default=str)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(level.upper())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)
