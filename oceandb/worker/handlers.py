"""What does each kind of job."""

from graph.embeddings.job import embed
from graph.jobs import Handler, JobKind
from oceandb.settings import Settings


def handlers(settings: Settings) -> dict[JobKind, Handler]:
    return {
        JobKind.EMBED: embed,
    }
