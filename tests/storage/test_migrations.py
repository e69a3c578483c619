from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from memfold_engine.storage.database import Database
from memfold_engine.storage.tables import metadata
from memfold_schemas.errors import Misconfigured
from tests.support.engines import Memory


def test_the_migrated_schema_is_that_of_the_tables(each_engine):
    with each_engine.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_several_may_migrate_at_once(database_url):
    def migrate(_):
        database = Database(database_url)
        database.migrate()
        with database.read() as connection:
            revisions = connection.exec_driver_sql("SELECT count(*) FROM alembic_version").scalar()
        database.close()
        return revisions

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(migrate, range(3))) == [1, 1, 1]


def test_a_database_from_a_newer_release_is_refused(each_engine):
    with each_engine.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Misconfigured, match="newer memfold"):
        each_engine.database.migrate()


def test_times_are_read_in_utc_whatever_the_zone_of_the_server(make_engine, postgres_url):
    memory = Memory(make_engine(database_url=f"{postgres_url}?options=-c%20timezone%3DAsia/Tokyo"))
    memory.say("Hello")
    assert memory.row().last_event_at.utcoffset() == timedelta()
