"""Celery reaches the Redis that the stream does, as safely, and keeps apart from any other app's Celery."""

import subprocess
from contextlib import contextmanager

import pytest
import redis
from celery import Celery
from kombu.exceptions import OperationalError

from memfold_engine.settings import load_settings
from memfold_engine.storage.stream import Stream
from memfold_schemas.errors import Unavailable
from memfold_worker import tasks
from tests.support.engines import Memory
from tests.support.faults import ask, say_all
from tests.support.processes import Memfold, free_port, need, wait_until
from tests.support.servers import Redis


def send(url):
    with tasks.make_app(load_settings(redis_url=url)) as app, app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task(tasks.RUN, [1], connection=connection)


def keys(url):
    with redis.Redis.from_url(url) as client:
        return {key.decode() for key in client.scan_iter()}


@contextmanager
def tls_redis(folder, name):
    """Yields its URL and its self-signed certificate for `name`."""
    key, certificate, port = folder / "key.pem", folder / "certificate.pem", str(free_port())
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=a", "-addext", f"subjectAltName={name}"]
    subprocess.run([need("openssl"), *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with Redis("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"):
        yield f"rediss://127.0.0.1:{port}/0", certificate


@pytest.mark.parametrize("fault", ["unknown issuer", "another host"])
def test_celery_refuses_a_certificate_that_the_stream_refuses(tmp_path, monkeypatch, fault):
    with tls_redis(tmp_path, "IP:127.0.0.1" if fault == "unknown issuer" else "DNS:other.invalid") as (url, issuer):
        if fault == "another host":
            monkeypatch.setenv("SSL_CERT_FILE", str(issuer))
        with pytest.raises(Unavailable):
            Stream(url).length()
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            send(url)


@pytest.mark.parametrize("query", ["", "?ssl_ca_certs={issuer}", "?ssl_cert_reqs=none"])
def test_celery_accepts_a_certificate_that_the_stream_accepts(tmp_path, monkeypatch, query):
    with tls_redis(tmp_path, "IP:127.0.0.1") as (url, issuer):
        if not query:
            monkeypatch.setenv("SSL_CERT_FILE", str(issuer))
        url += query.format(issuer=issuer)
        send(url)
        assert Stream(url).queued(tasks.QUEUE) == 1


def test_a_database_and_a_password_in_the_query_hold_for_celery_too():
    with Redis() as server, redis.Redis.from_url(server.url) as client:
        client.config_set("requirepass", "a/b@c")
        url = f"redis://127.0.0.1:{server.port}?db=3&password=a%2Fb%40c"
        send(url)
        assert (Stream(url).queued(tasks.QUEUE), client.dbsize()) == (1, 0)


@pytest.mark.parametrize("variable", ["CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"])
def test_a_message_does_not_go_to_another_apps_broker(redis_url, monkeypatch, variable):
    theirs = redis_url.removesuffix("0") + "1"
    monkeypatch.setenv(variable, theirs)
    send(redis_url)
    assert (Stream(redis_url).queued(tasks.QUEUE), keys(theirs)) == (1, set())


def test_a_worker_runs_among_another_apps_variables(make_engine, postgres_url, redis_url):
    theirs = redis_url.removesuffix("0") + "1"
    memory = Memory(make_engine(database_url=postgres_url, redis_url=redis_url))
    say_all(memory)
    ask(memory)
    env = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_REDIS_URL": redis_url}
    env |= dict.fromkeys(["CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_RESULT_BACKEND"], theirs)
    env |= dict.fromkeys(["CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"], "shop.settings")
    with Memfold.worker(env, "--concurrency", 1) as worker:
        wait_until(lambda: memory.versions() or not worker.running, 90, "a version")
        assert len(memory.versions()) == 1, worker.log()
    assert keys(theirs) == set()
    assert [key for key in keys(redis_url) if not key.startswith("memfold:")] == []
    assert "django" not in worker.log().lower()


@pytest.mark.parametrize("busy", ["memfold", "shop"])
def test_neither_app_requeues_a_task_that_the_other_is_working_on(redis_url, busy):
    with (
        tasks.make_app(load_settings(redis_url=redis_url)) as ours,
        Celery("shop", broker=redis_url, set_as_current=False) as theirs,
    ):
        holder, other = (ours, theirs) if busy == "memfold" else (theirs, ours)
        with holder.connection_for_read() as holding, other.connection_for_read() as restoring:
            holder.send_task("slow", connection=holding)
            queue = holder.conf.task_default_queue
            assert holding.default_channel.basic_get(queue)
            before = keys(redis_url)
            restoring.default_channel.visibility_timeout = -1
            restoring.default_channel.qos.restore_visible(interval=1)
            assert holding.default_channel.basic_get(queue) is None
            assert before <= keys(redis_url)
