"""Settings, from the environment or a `.env` file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from memfold_schemas import limits
from memfold_schemas.errors import Misconfigured, describe

Clustering = Literal["auto", "kmeans", "hdbscan"]


def _scheme(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        if url.partition("://")[0].partition("+")[0] not in schemes or "://" not in url:
            raise ValueError(f"must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
        try:
            _ = urlsplit(url).port
        except ValueError:
            raise ValueError("has a bad host or port; percent-encode any @, / or # in a password") from None
        return url

    return AfterValidator(check)


HttpUrl = Annotated[str, _scheme("http", "https")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MEMFOLD_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    home: Annotated[Path, AfterValidator(Path.expanduser)] = Field(default_factory=lambda: user_data_path("memfold"))
    database_url: Annotated[str, _scheme("postgresql", "postgres", "sqlite")] | None = Field(default=None, repr=False)
    database_connections: int = Field(default=40, ge=2, le=1000)
    redis_url: Annotated[str, _scheme("redis", "rediss")] | None = Field(default=None, repr=False)
    qdrant_url: HttpUrl | None = Field(default=None, repr=False)
    qdrant_api_key: SecretStr | None = None
    qdrant_collection: str = "memfold"

    target_tokens: int = Field(default=5000, ge=1, le=limits.BUDGET_TOKENS)
    trigger_tokens: int = Field(default=8000, ge=1, le=limits.BUDGET_TOKENS)
    max_tokens: int = Field(default=10000, ge=1, le=limits.BUDGET_TOKENS)
    trigger_churn: float = Field(default=0.2, gt=0)
    trigger_idle_seconds: float = Field(default=1800, gt=0, le=1e9)
    recluster_seconds: float = Field(default=86400, gt=0, le=1e9)
    keep_recent: int = Field(default=5, ge=0, le=1000)
    keep_versions: int = Field(default=100, ge=2, le=1_000_000)
    clustering: Clustering = "auto"

    tokenizer: str = "HuggingFaceTB/SmolLM3-3B"
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_file: str = "onnx/model_quantized.onnx"
    embedding_pooling: Literal["mean", "cls"] = "mean"
    embedding_url: HttpUrl | None = Field(default=None, repr=False)
    embedding_api_key: SecretStr | None = None
    threads: int | None = Field(default=None, ge=1)

    llm_url: HttpUrl | None = Field(default=None, repr=False)
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_concurrency: int = Field(default=8, ge=1, le=256)
    llm_timeout_seconds: float = Field(default=300, gt=0)
    llm_window: int | None = Field(default=None, ge=1024)
    judge_url: HttpUrl | None = Field(default=None, repr=False)
    judge_model: str | None = None
    judge_api_key: SecretStr | None = None
    reader_url: HttpUrl | None = Field(default=None, repr=False)
    reader_model: str | None = None
    reader_api_key: SecretStr | None = None
    reader_window: int | None = Field(default=None, ge=1024)

    chat_url: HttpUrl | None = Field(default=None, repr=False)
    chat_api_key: SecretStr | None = None
    chat_timeout_seconds: float = Field(default=600, gt=0)
    chat_memory_tokens: int | None = Field(default=None, ge=0, le=limits.BUDGET_TOKENS)
    chat_memory_seconds: float = Field(default=5, gt=0, le=3600)

    lease_seconds: float = Field(default=60, ge=1, le=86400)
    sweep_seconds: float = Field(default=2, gt=0, le=3600)
    retry_seconds: float = Field(default=2, gt=0, le=3600)

    api_key: SecretStr | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        """Thresholds that are not set keep their default proportion to the one that is."""
        names = ("target_tokens", "trigger_tokens", "max_tokens")
        given = [name for name in names if name in self.model_fields_set]
        if given:
            scale = getattr(self, given[0]) / type(self).model_fields[given[0]].default
            for name in set(names) - set(given):
                setattr(self, name, max(1, round(getattr(self, name) * scale)))
            if "max_tokens" not in given:
                self.max_tokens = max(self.max_tokens, self.trigger_tokens)
            if "trigger_tokens" not in given:
                self.trigger_tokens = min(self.trigger_tokens, self.max_tokens)
        if not self.target_tokens <= self.trigger_tokens <= self.max_tokens:
            raise ValueError("MEMFOLD_TARGET_TOKENS <= MEMFOLD_TRIGGER_TOKENS <= MEMFOLD_MAX_TOKENS must hold")
        return self


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        named = [
            {
                "loc": [f"MEMFOLD_{str(problem['loc'][0]).upper()}" if problem["loc"] else "settings"],
                "msg": problem["msg"],
            }
            for problem in error.errors()
        ]
        raise Misconfigured(describe(named)) from None
    except UnicodeDecodeError:
        raise Misconfigured(".env: is not UTF-8. Save it again with that encoding.") from None


def address(url: str) -> str:
    """A URL without its credentials or query, fit for a message."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
