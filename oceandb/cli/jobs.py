"""Commands for background work."""

from typing import Annotated, Any

import typer

from graph.errors import BadInput
from oceandb.cli import output

_STATUS = """{
  jobCounts { pending running failed }
  errors: jobs(onlyErrors: true) { totalCount nodes { ...job } }
  embedding: jobs(kinds: [EMBED], statuses: [PENDING, RUNNING]) { totalCount nodes { ...job } }
}
fragment job on Job { workspace { id slug } kind key status error finished remaining }"""


def worker() -> None:
    """Run one more worker for background jobs, until Ctrl-C."""
    import asyncio

    from graph import migrate
    from oceandb.home import Home
    from oceandb.settings import load_settings
    from oceandb.worker import process

    settings = load_settings()
    if settings.url and not settings.database_url:
        raise BadInput("A worker needs the database itself. Set OCEANDB_DATABASE_URL.")
    database_url = settings.database_url or Home(settings).server().database_url
    asyncio.run(migrate.upgrade(database_url))
    typer.echo("The worker is running.")
    process.run(settings, database_url)


def status(
    as_json: output.AsJson = False,
    retry: Annotated[bool, typer.Option("--retry", help="First retry the failed jobs.")] = False,
) -> None:
    """Show unfinished jobs, their progress and their errors. Exits with 1 if any has failed."""
    from oceandb.client import connect
    from oceandb.settings import load_settings

    with connect(load_settings()) as client:
        if retry:
            client.execute("mutation { retryJobs }")
        report = {"url": client.url, **client.execute(_STATUS)}
    output.report(report, _lines(report), as_json)
    if report["jobCounts"]["failed"]:
        raise typer.Exit(1)


def _lines(report: dict[str, Any]) -> list[str]:
    lines = [
        f"Server: {report['url']}",
        "Jobs: {pending} pending, {running} running, {failed} failed".format(**report["jobCounts"]),
    ]
    for job in report["embedding"]["nodes"]:
        done, total = job["finished"], job["finished"] + job["remaining"]
        lines.append(f"Embedding in {job['workspace']['slug']}: {done:,} of {total:,} passages")
    errors = report["errors"]
    for job in errors["nodes"]:
        state = "Failed" if job["status"] == "FAILED" else "Retrying"
        where = f"{job['kind'].lower()} {job['key']} in {job['workspace']['slug']}"
        lines.append(f"{state}: {where}: {job['error']}")
    if more := errors["totalCount"] - len(errors["nodes"]):
        lines.append(f"{more:,} more jobs have errors.")
    if report["jobCounts"]["failed"]:
        lines.append("Once the cause is mended, run `oceandb status --retry`.")
    return lines
