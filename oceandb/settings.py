"""Configuration, from OCEANDB_* environment variables."""

import re
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from graph.errors import BadInput
from graph.limits import Limits

_ENDPOINT = r"^https?://[^\s/@?#]+(/[^\s?#]*)?$"

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
CommaSeparated = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(lambda text: text.replace(",", " ").split() if isinstance(text, str) else text),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OCEANDB_",
        env_ignore_empty=True,
        env_nested_delimiter="_",
        env_nested_max_split=1,
        frozen=True,
    )

    home: Folder = Field(default_factory=lambda: platformdirs.user_data_path("oceandb"))
    cache: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("oceandb"))
    conda_channel: str = "conda-forge"
    database_url: str | None = Field(default=None, repr=False)
    pooler_url: str | None = Field(default=None, repr=False)
    pool_size: int = Field(default=10, ge=1)
    url: HttpUrl | None = None
    token: str | None = Field(default=None, repr=False, pattern=r"^\s*[!-~]+\s*$")
    metrics_token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    allowed_hosts: CommaSeparated = ()
    cors_origins: CommaSeparated = ()
    idle_seconds: float = Field(default=3600, gt=0)
    limits: Limits = Limits()
    embedding_model: str | None = None
    embedding_url: str | None = Field(default=None, pattern=_ENDPOINT)
    embedding_api_key: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    extraction_model: str | None = None
    extraction_url: str | None = Field(default=None, pattern=_ENDPOINT, validate_default=True)
    extraction_api_key: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    extraction_context_tokens: int = Field(default=4096, ge=1024)
    extraction_timeout_seconds: float = Field(default=120, gt=0)
    quiet_seconds: float | None = Field(default=None, gt=0, le=86_400)
    worker: bool = True
    job_lease_seconds: float = Field(default=30, ge=0.5, le=3600)
    job_tries: int = Field(default=5, ge=1, le=100)
    job_backoff_seconds: float = Field(default=2, gt=0)

    @field_validator("pooler_url")
    @classmethod
    def _pooler_has_a_database(cls, url: str | None, given: ValidationInfo) -> str | None:
        if url and not given.data.get("database_url"):
            raise ValueError("Set OCEANDB_DATABASE_URL too, to PostgreSQL itself, for migrations")
        return url

    @field_validator("cors_origins")
    @classmethod
    def _origins_as_browsers_send_them(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(origin.lower().rstrip("/") for origin in origins)
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/*]+", origin):
                raise ValueError(f"{origin} is not an origin such as https://app.example.com")
        return origins

    @field_validator("embedding_model")
    @classmethod
    def _folder_is_absolute(cls, model: str | None) -> str | None:
        if model and model.startswith((".", "~", "/")):
            return str(Path(model).expanduser().resolve())
        return model

    @field_validator("embedding_url")
    @classmethod
    def _endpoint_has_a_model(cls, url: str | None, given: ValidationInfo) -> str | None:
        if url and not given.data.get("embedding_model"):
            raise ValueError("Name the endpoint's model in OCEANDB_EMBEDDING_MODEL too")
        return url and url.rstrip("/").removesuffix("/embeddings")

    @field_validator("extraction_url")
    @classmethod
    def _language_model_is_whole(cls, url: str | None, given: ValidationInfo) -> str | None:
        if bool(url) != bool(given.data.get("extraction_model")):
            raise ValueError("Set both this and OCEANDB_EXTRACTION_MODEL, or neither")
        return url and url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("limits")
    @classmethod
    def _limits_are_positive(cls, limits: Limits) -> Limits:
        for name in Limits.__dataclass_fields__:
            if getattr(limits, name) <= 0:
                raise ValueError(f"OCEANDB_LIMITS_{name.upper()} must be above zero")
        return limits


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        variable = "_".join(["OCEANDB", *map(str, problem["loc"])]).upper()
        raise BadInput(
            f"{problem['msg'].removeprefix('Value error, ')}.", field=variable
        ) from error
    except SettingsError as error:
        raise BadInput(f"Check the OCEANDB_* variables: {error}.") from error
