"""The checks of `oceandb doctor`, on the database or else on a remote server."""

import asyncio

from graph import doctor
from graph.doctor import Check, Fault, fault_of
from graph.errors import OceanError
from oceandb.administration import existing_database
from oceandb.client import connect
from oceandb.settings import Settings


def examine(settings: Settings) -> list[Check]:
    try:
        if settings.url:
            return _remote(settings)
        with existing_database(settings) as url:
            return asyncio.run(doctor.examine(url))
    except OceanError as error:
        return [Check("server", faults=[fault_of(error)])]


def _remote(settings: Settings) -> list[Check]:
    with connect(settings) as client:
        failed = client.execute("{ jobCounts { failed } }")["jobCounts"]["failed"]
    fault = Fault(
        f"Failed jobs in your workspaces: {failed:,}.",
        "`oceandb status` says why. Mend that, then run `oceandb status --retry`.",
    )
    return [
        Check("server", f"{client.url} takes your token. Check its database on its own machine"),
        Check("jobs", faults=[fault] if failed else []),
    ]
