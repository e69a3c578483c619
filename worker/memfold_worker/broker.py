"""Connects Celery to the stream's Redis with the same TLS checks, under keys that no other app's Celery uses."""

import os
from typing import Any
from urllib.parse import quote, urlsplit

from redis.connection import parse_url

KEY_PREFIX = "memfold:"


def drop_celery_variables() -> None:
    """Remove Celery's environment variables. They belong to another app, and would override memfold's settings."""
    for name in [name for name in os.environ if name.startswith(("CELERY_", "KOMBU_"))]:
        del os.environ[name]


def broker_settings(redis_url: str) -> dict[str, Any]:
    """Build Celery's broker settings from the URL, as redis-py parses it for the stream.

    Given the URL itself, Celery would ignore most of its query and accept any certificate.
    """
    given: dict[str, Any] = parse_url(redis_url)  # type: ignore[no-untyped-call]
    parts = urlsplit(redis_url)
    account = ":".join(quote(given.get(part, ""), safe="") for part in ("username", "password"))
    tls = {name: value for name, value in given.items() if name.startswith("ssl_")}
    return {
        "broker_url": f"{parts.scheme}://{account}@{parts.netloc.rpartition('@')[2]}/{given.get('db', 0)}",
        "broker_use_ssl": {"ssl_cert_reqs": "required"} | tls if parts.scheme == "rediss" else False,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        # Without a prefix, all apps list their unacknowledged tasks under one key, and requeue each other's.
        "broker_transport_options": {"global_keyprefix": KEY_PREFIX, "socket_connect_timeout": 3, "socket_timeout": 10},
    }
