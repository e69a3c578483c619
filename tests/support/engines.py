"""Fixtures that build an engine, and a short way to use one user's memory."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from memfold_engine.engine import Engine
from memfold_engine.erasure import Target, erase
from memfold_engine.evaluation.temporary_store import run_now
from memfold_engine.indexer import sync
from memfold_engine.ingest import storing
from memfold_engine.reads.context import read_context
from memfold_engine.reads.events import list_events
from memfold_engine.reads.messages import read_messages
from memfold_engine.reads.recall import read_recall
from memfold_engine.reads.runs import list_runs
from memfold_engine.reads.versions import list_versions, read_version
from memfold_engine.runs.turns import take_turn
from memfold_engine.settings import load_settings
from memfold_engine.storage import outbox, users
from memfold_engine.storage.users import Owner
from memfold_engine.versions import roll_back
from memfold_schemas.events import EventQuery, PostedEvent
from memfold_schemas.messages import MessagesRequest
from memfold_schemas.notes import RecallRequest
from tests.support.embedder import ScriptedEmbedder

EXAMPLE_CHAT = Path(__file__).parents[2] / "examples" / "chat.jsonl"


def example_chat(count=None):
    """The first events of the example chat, as dicts that name no user."""
    lines = EXAMPLE_CHAT.read_text(encoding="utf-8").splitlines()[:count]
    return [{field: value for field, value in json.loads(line).items() if field != "user"} for line in lines]


class Memory:
    """One user of an engine. Nothing happens in the background: a test calls `compress`, `work` or `index`."""

    def __init__(self, engine, user="ana", tenant="default"):
        self.engine, self.owner = engine, Owner(tenant, user)

    def say(self, text, **fields):
        """Store one event and return its id."""
        event = PostedEvent(text=text, **fields)
        storing.add_events(self.engine, self.owner, [event])
        return event.id

    def send(self, events, restore=False):
        """Store events given as dicts, and return the receipt."""
        return storing.add_events(self.engine, self.owner, [PostedEvent(**event) for event in events], restore)

    def compress(self, budget=None):
        """Ask for a run, do its turns in this thread, and return it."""
        return run_now(self.engine, self.owner, budget)

    def work(self):
        """Take every turn that is due, for any user, as a worker would. Returns how many there were."""
        turns = 0
        while any(take_turn(self.engine, user_id) for user_id in self._due()):
            turns += 1
        return turns

    def index(self):
        """Bring the index up to SQL."""
        sync.prepare(self.engine)
        while (behind := self._behind()).users:
            assert sync.sync_next(self.engine) or not behind.error, behind.error

    def context(self, budget=None):
        return read_context(self.engine, self.owner, budget)

    def recall(self, query, **fields):
        return read_recall(self.engine, self.owner, RecallRequest(query=query, **fields))

    def prompt(self, text, **fields):
        """The contents of the messages for a new turn, as one text."""
        found = read_messages(self.engine, self.owner, MessagesRequest(text=text, **fields))
        return "\n".join(message["content"] for message in found.model_dump()["messages"])

    def erase(self, event=None, conversation=None):
        """With no argument, the whole user."""
        erase(self.engine, Target(self.owner, event, conversation))

    def events(self, conversation=None):
        return list_events(
            self.engine, self.owner, EventQuery.model_construct(conversation=conversation, limit=100_000)
        ).events

    def version(self, number=None):
        """With its notes and topics; by default the current one."""
        return read_version(self.engine, self.owner, number)

    def versions(self):
        return list_versions(self.engine, self.owner).versions

    def runs(self):
        return list_runs(self.engine, self.owner).runs

    def roll_back(self, number):
        return roll_back(self.engine, self.owner, number)

    def row(self):
        """The user's row in SQL, or None."""
        with self.engine.database.read() as connection:
            return users.find(connection, self.owner)

    def _due(self):
        with self.engine.database.read() as connection:
            return users.due(connection, limit=100)

    def _behind(self):
        with self.engine.database.read() as connection:
            return outbox.backlog(connection)


@pytest.fixture
def make_engine():
    """Makes migrated engines from settings in lower case. Those of one test share a home, unless given their own.

    A crossed threshold is due at once, unless `settle` gives the seconds to wait.
    """
    made = []

    def make(settle=0, **settings):
        made.append(Engine(load_settings(**{"retry_seconds": 0.01, "threads": 1} | settings)))
        made[-1].thresholds = replace(made[-1].thresholds, settle=timedelta(seconds=settle))
        made[-1].database.migrate()
        return made[-1]

    yield make
    for engine in made:
        engine.close()


@pytest.fixture
def embedder():
    with ScriptedEmbedder() as server:
        yield server


@pytest.fixture
def engine_with(make_engine, postgres_url, embedder):
    """Engines that share one Postgres and one scripted embedder."""
    return lambda **settings: make_engine(database_url=postgres_url, embedding_url=embedder.url, **settings)


@pytest.fixture
def engine(make_engine):
    return make_engine()


@pytest.fixture
def each_engine(database_url, make_engine):
    """Runs the test on SQLite and on Postgres."""
    return make_engine(database_url=database_url)


@pytest.fixture
def memory(engine):
    return Memory(engine)


@pytest.fixture
def each_memory(each_engine):
    return Memory(each_engine)
