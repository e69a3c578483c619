import subprocess
import sys
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from memfold_engine.storage.tables import metadata
from memfold_schemas.errors import Misconfigured
from tests.support.engines import Memory


def test_the_migrated_schema_is_that_of_the_tables(each_engine):
    with each_engine.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


MIGRATE = """
import sys, alembic.command, psycopg
from memfold_engine.storage.database import Database
database = Database(sys.argv[1])
print(flush=True)
input()
database.migrate()
with database.read() as connection:
    print(connection.exec_driver_sql("SELECT count(*) FROM alembic_version").scalar())
"""


def test_two_processes_may_migrate_at_once(database_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    both = [subprocess.Popen([sys.executable, "-c", MIGRATE, database_url], **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
    assert [process.communicate()[0].strip() for process in both] == [b"1", b"1"]


def test_a_database_from_a_newer_release_is_refused(each_engine):
    with each_engine.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Misconfigured, match="newer memfold"):
        each_engine.database.migrate()


def test_times_are_read_in_utc_whatever_the_zone_of_the_server(make_engine, postgres_url):
    memory = Memory(make_engine(database_url=f"{postgres_url}?options=-c%20timezone%3DAsia/Tokyo"))
    memory.say("Hello")
    assert memory.row().last_event_at.utcoffset() == timedelta()
