"""What does each kind of job."""

from graph.embeddings.job import embed
from graph.extraction import LanguageModel
from graph.jobs import Handler, JobKind
from graph.logins import index_written
from graph.pipeline.consolidating import consolidate
from graph.pipeline.expiring import expire
from graph.pipeline.extracting import Extractor
from oceandb.settings import Settings


def handlers(settings: Settings) -> dict[JobKind, Handler]:
    return {
        JobKind.EMBED: embed,
        JobKind.EXTRACT: Extractor(_language_model(settings)),
        JobKind.CONSOLIDATE: consolidate,
        JobKind.EXPIRE: expire,
        JobKind.INDEX: index_written,
    }


def _language_model(settings: Settings) -> LanguageModel | None:
    if not (settings.extraction_url and settings.extraction_model):
        return None
    return LanguageModel(
        settings.extraction_url,
        settings.extraction_model,
        settings.extraction_api_key,
        settings.extraction_context_tokens,
        settings.extraction_timeout_seconds,
    )
