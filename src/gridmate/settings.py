"""Every setting and limit. Each is read from the environment as `GRIDMATE_` plus its name in capitals."""

import os
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gridmate.errors import Code, Refusal
from gridmate.protocol.chat import Effort

ANTHROPIC_URL = "https://api.anthropic.com"
MIB = 1024 * 1024
DAY_SECONDS = 86_400


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _split_prices(value: object) -> object:
    if not isinstance(value, str):
        return value
    entries = [entry.strip().rpartition("=") for entry in value.split(",") if entry.strip()]
    if not all(model and prices.count("/") == 1 for model, _, prices in entries):
        raise ValueError("write each as MODEL=INPUT/OUTPUT")
    return {model.strip(): prices.split("/") for model, _, prices in entries}


Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]
Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRIDMATE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("gridmate", appauthor=False))
    """The folder for the SQLite file, the token and the certificate."""
    token: SecretStr | None = None
    """The owner's access token. Without it, one is made on first start and kept in the home."""
    metrics_token: SecretStr | None = None
    """A token that opens `/metrics` and nothing else."""
    database_url: SecretStr | None = None
    """`postgresql://user@host:port/db`. Without it, SQLite in the home."""
    redis_url: SecretStr | None = None
    """`redis://host:port/0`. Without it, the cache lives in the process."""
    public_urls: CommaList = []
    """Addresses at which users reach the hub, such as `https://gridmate.example.com`. Loopback is always allowed."""
    frame_ancestors: CommaList = []
    """Origins that may frame the pane, besides Microsoft's own."""
    log_format: Literal["text", "json"] = "text"
    """`json` writes one object a line, with the turn's id."""
    skills_folder: Path | None = None
    """A folder of the firm's skills, which every user gets."""
    owner_skills_folder: Path | None = None
    """A folder of skills that only the owner gets. Without it, `skills` in the home."""

    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """Who serves Claude. The three clouds take their region and credentials from their own usual variables."""
    model_url: str | None = None
    """Any server that speaks the Messages API. Without it, the provider's own."""
    api_key: SecretStr | None = None
    """The model's key. Without it, `ANTHROPIC_API_KEY`, but only when that would go to Anthropic."""
    workspace_id: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    """The Anthropic workspace to work in, such as `wrkspc_...`. Only a key that spans several workspaces needs it."""
    model: str = "claude-sonnet-5-6"
    """Answers questions."""
    other_models: CommaList = ["claude-opus-5-6"]
    """Models that a user may choose for a session instead."""
    small_model: str = "claude-haiku-5-5"
    """Writes titles and summaries, and extracts memory. Its failure never fails a turn."""
    model_prices: Annotated[dict[str, tuple[Price, Price]], NoDecode, BeforeValidator(_split_prices)] = {}
    """Dollars for a million tokens in and out, as `MODEL=3/15,local=0/0`. They take the place of the list prices."""
    effort: Effort = "medium"
    """How hard the model thinks, unless a session says otherwise."""
    reply_tokens: Count = 16_000
    """Most tokens of one model call's output, thinking included."""
    context_tokens: Annotated[int, Field(ge=500)] = 12_000
    """Most o200k tokens of workbook context in a turn."""
    map_tokens: Annotated[int, Field(ge=500)] = 8_000
    """Most o200k tokens of the map of a workbook's labels, which comes on top of the context and is cached."""
    history_tokens: Annotated[int, Field(ge=0)] = 16_000
    """Most o200k tokens of earlier talk: recent turns, summary and recalled messages together."""
    memory_tokens: Annotated[int, Field(ge=0)] = 1_500
    """Most o200k tokens of ranked memory blocks. Requirements, guidelines and pinned blocks come on top."""

    turn_seconds: Amount = 600
    """The deadline of a turn, not counting its waits for the user's approval."""
    turn_steps: Count = 24
    """Most model calls in a turn."""
    turn_dollars: Amount = 5
    """A turn makes no further model call once it has cost this much."""
    tool_seconds: Amount = 20
    """The deadline of one query, what-if, goal seek, sweep, tornado or bridge."""
    approval_seconds: Amount = 900
    """How long a proposal waits for the user."""

    max_frame_bytes: Count = 4 * MIB
    """The largest WebSocket frame, and the largest JSON body."""
    max_workbook_cells: Count = 3_000_000
    """Most non-empty cells in a workbook."""
    max_workbook_bytes: Count = 512 * MIB
    """Most bytes of a workbook's texts, formulas, number formats, names and layers, such as comments."""
    max_question_chars: Count = 100_000
    """The longest question."""
    max_read_cells: Count = 250_000
    """The largest rectangle that the `cells` route gives at once."""
    max_upload_bytes: Count = 256 * MIB
    """The largest uploaded file. `gridmate import` has no such limit."""
    send_seconds: Amount = 15
    """A client that takes no frame for this long is disconnected."""
    mirror_cells: Count = 20_000_000
    """Cells that a node keeps in memory. Beyond it, the longest idle mirrors are evicted."""
    mirror_bytes: Count = 1024 * MIB
    """The same, for the bytes of their texts and formulas."""

    user_connections: Count = 5_000
    """Most sockets that one user may hold on a node."""
    user_frames_per_second: Count = 20_000
    """Most frames a second from one user on a node, averaged over ten seconds."""
    user_cells: Count = 50_000_000
    """Most cells over all of one user's workbooks."""
    user_bytes: Count = 8192 * MIB
    """Most bytes over all of one user's workbooks, with their named versions as stored."""
    user_daily_dollars: Amount | None = None
    """Most model spend for one user in a day (UTC)."""

    oidc_issuer: str | None = None
    """Accept access tokens of this issuer, such as `https://login.microsoftonline.com/TENANT/v2.0`."""
    oidc_audience: str | None = None
    """The audience that those tokens must name: the client id of the hub's app registration."""
    oidc_scope: str | None = None
    """The scope that the pane asks Office for, such as `api://CLIENT_ID/access_as_user`."""
    excluded_sheets: CommaList = []
    """Sheet names, with `*` and `?` and in any case, whose cells must never leave Excel."""
    keep_chats_days: Amount | None = None
    """Delete sessions that have been silent for this long. Without it, they are kept."""
    keep_snapshots_days: Amount | None = None
    """Delete the record of what the model saw after this long. Without it, it lasts as long as its session."""
    keep_journal_days: Amount = 90
    """Forget earlier versions of a workbook, and who changed which cell, after this long. Named versions stay."""
    keep_journal_bytes: Count = 64 * MIB
    """Forget a workbook's oldest changes once its journal is larger than this."""
    keep_named_versions_days: Amount | None = None
    """Treat a named version as any other once it is this old. Without it, it is kept until its name is removed."""

    def make_home(self) -> Path:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(Code.SETTINGS, f"Cannot make {self.home}: {error.strerror}. Set GRIDMATE_HOME.") from None
        return self.home

    @property
    def home_skills(self) -> Path:
        return self.owner_skills_folder or self.home / "skills"

    @property
    def model_key(self) -> str | None:
        if self.api_key:
            return self.api_key.get_secret_value()
        if self.provider == "anthropic" and (self.model_url or ANTHROPIC_URL).rstrip("/") == ANTHROPIC_URL:
            return os.environ.get("ANTHROPIC_API_KEY") or None
        return None

    @property
    def has_model(self) -> bool:
        return bool(self.model_url or self.provider != "anthropic" or self.model_key)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        fault = failure.errors()[0]
        raise Refusal(Code.SETTINGS, f"GRIDMATE_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None
