"""Caches that hold users' text. Each one is registered here, so that an erasure can empty them all."""

from collections.abc import Callable
from functools import lru_cache  # noqa: TID251
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[Function], Function]:
    """Keep a function's last `size` results in this process, until the next erasure."""

    def register(function: Function) -> Function:
        cached = lru_cache(size)(function)
        _clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return register


def clear_text_caches() -> None:
    for clear in _clearers:
        clear()
