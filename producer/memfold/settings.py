"""The few settings that an app needs to find memfold."""

import re

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from memfold_schemas.errors import Misconfigured


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MEMFOLD_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    url: str = "http://127.0.0.1:8420"
    api_key: str | None = Field(default=None, repr=False)
    redis_url: str | None = Field(default=None, repr=False)


def load_settings() -> Settings:
    try:
        return Settings()
    except UnicodeDecodeError:
        raise Misconfigured(".env is not UTF-8 text; save it as UTF-8") from None


def without_secrets(url: str) -> str:
    """Return the URL without the part before `@` and without the query, since either can hold a password."""
    return re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL).partition("?")[0]
