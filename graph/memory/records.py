"""What is offered as a memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Scope(StrEnum):
    GLOBAL = "global"
    PROJECT = "project"
    CLIENT = "client"
    AGENT = "agent"


class ClaimStatus(StrEnum):
    FACT = "fact"
    INFERENCE = "inference"
    UNVERIFIED = "unverified"
    REFUTED = "refuted"


class SourceType(StrEnum):
    OWNER = "owner"
    PERSON = "person"
    PROFILE = "profile"
    RECORD = "record"


@dataclass(frozen=True, slots=True)
class EvidenceDraft:
    quote: str
    # None: a turn that is not recorded yet.
    node_id: str | None = None
    source_type: SourceType | None = None


@dataclass(frozen=True, slots=True)
class MemoryDraft:
    topic: str
    content: str
    evidence: Sequence[EvidenceDraft] = ()
    scope: Scope | None = None
    scope_key: str | None = None
    confidence: float | None = None
    supersedes: str | None = None
    expires_at: datetime | None = None
    workspace_id: str | None = None
    # None: as the first evidence shows; without any, the caller and now.
    speaker: str | None = None
    said_at: datetime | None = None
    # About its speaker even though it does not say "I", as a preference is.
    personal: bool = False
