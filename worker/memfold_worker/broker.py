"""Celery's way to Redis: the same server and checks as the stream's, and nothing shared with another app's Celery."""

import os
from typing import Any
from urllib.parse import quote, urlsplit

from redis.connection import parse_url

KEY_PREFIX = "memfold:"


def drop_celery_variables() -> None:
    """Celery puts its environment variables before any setting, and they are meant for some other app."""
    for name in [name for name in os.environ if name.startswith(("CELERY_", "KOMBU_"))]:
        del os.environ[name]


def broker_settings(redis_url: str) -> dict[str, Any]:
    """The URL is read by the stream's library. Celery would ignore most of its query, and accept any certificate."""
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
