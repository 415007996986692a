"""The command that opens SQL with a token's own login."""

import hmac
import os
import shutil
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import typer

from graph.errors import BadInput, NotFound
from oceandb.cli.output import AsJson, report

_OPEN = "mutation ($password: String!) { openSqlLogin(password: $password) { name database } }"
# The rest of the owner's URL may hold their credentials.
_SHARED_PARAMETERS = ("host", "port", "sslmode", "sslrootcert")


def sql(
    arguments: Annotated[
        list[str] | None, typer.Argument(help="For psql, as in: -c 'TABLE tags'")
    ] = None,
    url: Annotated[bool, typer.Option("--url", help="Print a connection string.")] = False,
    host: Annotated[
        str | None,
        typer.Option(metavar="HOST[:PORT]", help="Where PostgreSQL is, for OCEANDB_URL."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Open psql with a login of your token's own."""
    from oceandb.access import connect_in
    from oceandb.home import Home
    from oceandb.settings import load_settings

    settings = load_settings()
    home = Home(settings)
    with connect_in(settings, Path.cwd()) as client:
        if host:
            owners = urlsplit(f"//{host}")
        elif not settings.url and client.url == home.server().url:
            owners = urlsplit(home.server().database_url)
        else:
            raise BadInput(
                "Say where the server's PostgreSQL is. Its administrator knows.", field="--host"
            )
        # Always the same, so that a connection string goes on working.
        password = hmac.digest(client.token.encode(), b"SQL login", "sha256").hex()
        login = client.execute(_OPEN, {"password": password})["openSqlLogin"]
    shared = [pair for pair in parse_qsl(owners.query) if pair[0] in _SHARED_PARAMETERS]
    query = f"?{urlencode(shared, quote_via=quote)}" if shared else ""
    place = f"{owners.netloc.rpartition('@')[2]}/{quote(login['database'], safe='')}{query}"
    if url or as_json:
        full = f"postgresql://{login['name']}:{password}@{place}"
        report({**login, "password": password, "url": full}, [full], as_json)
        return
    embedded = not (settings.url or settings.database_url or host)
    psql = str(home.cluster.programs() / "psql") if embedded else shutil.which("psql")
    if not psql:
        raise NotFound(
            "psql is not installed. Install it, or give `oceandb sql --url` to a client."
        )
    # Other users of this machine can read a program's arguments, but not its environment.
    command = [psql, f"--dbname=postgresql://{login['name']}@{place}", *(arguments or ())]
    os.execve(psql, command, {**os.environ, "PGPASSWORD": password})
