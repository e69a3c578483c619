from pathlib import Path

import psycopg
import pytest

from memfold_engine.reads import status
from memfold_engine.settings import load_settings
from memfold_schemas.errors import MemfoldError, Misconfigured, Unavailable
from tests.support.engines import Memory
from tests.support.processes import free_port


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TARGET_TOKENS", "many"),
        ("TARGET_TOKENS", "0"),
        ("TARGET_TOKENS", "99999999999"),
        ("TRIGGER_CHURN", "nan"),
        ("SWEEP_SECONDS", "inf"),
        ("CLUSTERING", "spectral"),
        ("DATABASE_URL", "mysql://ana:hunter2@127.0.0.1/db"),
        ("DATABASE_URL", "postgresql://ana:hunter2/x@127.0.0.1/db"),
        ("DATABASE_URL", "sqlite://"),
        ("DATABASE_URL", "sqlite:///a-file/memfold.db"),
        ("DATABASE_URL", "sqlite:///a-file"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:1/0?socket_timeout=soon"),
        ("HOME", "a-file/home"),
        ("TOKENIZER", "a-file"),
        ("EMBEDDING_MODEL", "."),
    ],
)
def test_a_wrong_setting_is_named_and_no_password_is_shown(make_engine, monkeypatch, name, value):
    Path("a-file").write_text("Neither a folder, a database nor a tokenizer.\n" * 10)
    monkeypatch.setenv(f"MEMFOLD_{name}", value)
    with pytest.raises(MemfoldError, match=f"MEMFOLD_{name}") as caught:
        engine = make_engine()
        _ = engine.tokenizer, engine.embedder
    assert "hunter2" not in str(caught.value)


def test_thresholds_that_are_not_set_follow_the_one_that_is():
    settings = load_settings(target_tokens=500)
    assert (settings.trigger_tokens, settings.max_tokens) == (800, 1000)
    with pytest.raises(Misconfigured, match="MEMFOLD_TARGET_TOKENS <= MEMFOLD_TRIGGER_TOKENS"):
        load_settings(target_tokens=500, trigger_tokens=400)


def test_an_env_file_is_read_as_editors_save_it():
    Path(".env").write_bytes(b"\xef\xbb\xbfMEMFOLD_KEEP_RECENT=7\r\nMEMFOLD_REDIS_URL=\r\nMEMFOLD_LOG_LEVEL=DEBUG\r\n")
    settings = load_settings()
    assert (settings.keep_recent, settings.redis_url, settings.log_level) == (7, None, "debug")


def test_an_env_file_that_is_not_utf8_is_named():
    Path(".env").write_text("MEMFOLD_KEEP_RECENT=7\n", encoding="utf-16")
    with pytest.raises(Misconfigured, match=r"\.env.*UTF-8"):
        load_settings()


def test_an_unreachable_database_is_named_with_what_to_do(make_engine):
    port = free_port()
    with pytest.raises(Unavailable, match=rf"postgresql://127.0.0.1:{port}/db .*Start it.*MEMFOLD_DATABASE_URL"):
        make_engine(database_url=f"postgresql://ana:hunter2@127.0.0.1:{port}/db")


@pytest.mark.parametrize("query", ["schema=public", "options=-c%20default_transaction_read_only%3Don"])
def test_a_database_url_that_cannot_be_written_through_is_named(make_engine, postgres_url, query):
    with pytest.raises(Unavailable, match="MEMFOLD_DATABASE_URL"):
        make_engine(database_url=f"{postgres_url}?{query}")


def test_a_role_that_may_not_make_tables_is_told_so(make_engine, postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(Unavailable, match="permission denied for schema public"):
        make_engine(database_url=f"{postgres_url}?options=-c%20role%3Dpg_monitor")


@pytest.mark.parametrize(
    ("component", "setting", "scheme"),
    [("redis", "redis_url", "redis"), ("index", "qdrant_url", "http"), ("embedder", "embedding_url", "http")],
)
def test_another_unreachable_server_is_named_while_writes_and_reads_go_on(make_engine, component, setting, scheme):
    where = f"127.0.0.1:{free_port()}"
    memory = Memory(make_engine(**{setting: f"{scheme}://ana:hunter2@{where}"}))
    (found,) = [part for part in status.components(memory.engine) if part.name == component]
    assert found.state == "failing"
    assert all(words in found.detail for words in (f"{scheme}://{where}", "Start it", f"MEMFOLD_{setting.upper()}"))
    memory.say("I keep bees.")
    assert "I keep bees." in memory.context().text
    assert "I keep bees." in memory.recall("bees").text
