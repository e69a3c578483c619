"""The package that apps import: a Producer that sends events, a Client that reads memory, and a file reader."""

from memfold.async_client import AsyncClient
from memfold.client import Client
from memfold.files.reading import read_events
from memfold.files.totals import Totals
from memfold.producer import AsyncProducer, Producer
from memfold_schemas.errors import (
    Forbidden,
    InvalidInput,
    MemfoldError,
    Misconfigured,
    NotFound,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from memfold_schemas.events import Event, EventPage, Receipt
from memfold_schemas.messages import Messages
from memfold_schemas.notes import Context, Note, Recall
from memfold_schemas.status import DeadLetter, DeadLetterPage, Status, User, UserPage
from memfold_schemas.versions import Diff, Run, Runs, Topic, Version, VersionDetail, Versions

__all__ = [
    "AsyncClient",
    "AsyncProducer",
    "Client",
    "Context",
    "DeadLetter",
    "DeadLetterPage",
    "Diff",
    "Event",
    "EventPage",
    "Forbidden",
    "InvalidInput",
    "MemfoldError",
    "Messages",
    "Misconfigured",
    "NotFound",
    "Note",
    "Producer",
    "Recall",
    "Receipt",
    "Run",
    "Runs",
    "Status",
    "TooLarge",
    "Topic",
    "Totals",
    "Unauthorized",
    "Unavailable",
    "User",
    "UserPage",
    "Version",
    "VersionDetail",
    "Versions",
    "read_events",
]
