"""The language side of memory: what a run holds that will last, and how statements compare."""

from graph.extraction.built_in import extract
from graph.extraction.comparison import Relation, compare, fingerprint, subject_terms
from graph.extraction.language_model import LanguageModel, ModelFailed, ModelUnreachable
from graph.extraction.names import entities, entity_key
from graph.extraction.records import Artifact, Candidate, Evidence, Extraction, Kind, Turn, merge

__all__ = [
    "Artifact",
    "Candidate",
    "Evidence",
    "Extraction",
    "Kind",
    "LanguageModel",
    "ModelFailed",
    "ModelUnreachable",
    "Relation",
    "Turn",
    "compare",
    "entities",
    "entity_key",
    "extract",
    "fingerprint",
    "merge",
    "subject_terms",
]
