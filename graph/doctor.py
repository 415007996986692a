"""Examines a database with its owner's rights, and changes nothing."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

import asyncpg

from graph import migrate
from graph.database import Row
from graph.errors import OceanError
from graph.migrate import Driver
from graph.queries import queries

_FAULTS = {
    "privileges": "faults_of_privileges",
    "policies": None,
    "indexes": "faults_of_indexes",
    "jobs": "faults_of_jobs",
}


@dataclass(frozen=True, slots=True)
class Fault:
    problem: str
    cure: str


@dataclass(slots=True)
class Check:
    name: str
    detail: str = ""
    faults: list[Fault] = field(default_factory=list)


def fault_of(error: Exception) -> Fault:
    """OceanDB's errors say what is wrong in their first sentence, and then what to do."""
    problem, _, cure = str(error).partition(". ")
    return Fault(f"{problem.rstrip('.')}.", cure or "See the server's and PostgreSQL's logs.")


async def examine(url: str) -> list[Check]:
    """The checks that could be made. One that could not has a fault, and is the last."""
    checks = []
    try:
        connection = await migrate.connect(url)
        try:
            async for check in _checks(connection, url):
                checks.append(check)
        finally:
            await connection.close()
    except (OceanError, asyncpg.PostgresError) as error:
        checks.append(Check("database", faults=[fault_of(error)]))
    return checks


async def _checks(connection: Driver, url: str) -> AsyncIterator[Check]:
    await connection.execute(queries.lock_migrations_shared)
    revision, known = await migrate.revision_of(connection), migrate.known_revisions()
    [found] = await connection.fetch(queries.installed_versions)
    detail = f"PostgreSQL {found['postgres']}, pgvector {found['vector']}, revision {revision}"
    versions = Check("versions", detail)
    if found["vector"] not in (None, found["newest_vector"]):
        problem = f"The server has pgvector {found['newest_vector']}, and the database another."
        versions.faults.append(Fault(problem, "ALTER EXTENSION vector UPDATE;"))
    if found["vector_is_too_old"]:
        problem = "Recall in a large workspace is slow without the iterative scans of pgvector 0.8."
        cure = "Install a newer pgvector, then run: ALTER EXTENSION vector UPDATE;"
        versions.faults.append(Fault(problem, cure))
    if revision != known[-1]:
        problem = f"The schema is at revision {revision or 'none'}, the program at {known[-1]}."
        newer = revision and revision not in known
        cure = "Upgrade OceanDB." if newer else "Run `oceandb stop`, then `oceandb serve`."
        versions.faults.append(Fault(problem, cure))
    yield versions
    if revision != known[-1]:
        await _rehearse(connection)
        return

    if disowned := await connection.fetch(queries.disowned_tables):
        yield Check("privileges", faults=[Fault(row["problem"], row["cure"]) for row in disowned])
        return

    checks = {name: Check(name) for name in _FAULTS}
    async with connection.transaction(readonly=True):
        await connection.execute(queries.set_migration_search_path)
        present = await _parts(connection)
        for name, query in _FAULTS.items():
            rows = await connection.fetch(queries.variant(query)) if query else []
            checks[name].faults += [Fault(row["problem"], row["cure"]) for row in rows]
    try:
        await _rehearse(connection)
        for subject, fault in _differences(present, await _expected_parts(url)):
            checks[subject].faults.append(fault)
    except OceanError as error:
        checks["privileges"].faults.append(fault_of(error))
        checks["policies"].faults.append(
            Fault("Policies, grants and indexes were not compared.", "Mend the privileges first.")
        )
    for check in checks.values():
        yield check


async def _rehearse(connection: Driver) -> None:
    """Raises what would keep a migration from starting."""
    await connection.execute("BEGIN")
    try:
        await migrate.prepare(connection)
    finally:
        await connection.execute("ROLLBACK")


async def _parts(connection: Driver) -> dict[str, Row]:
    return {row["name"]: row for row in await connection.fetch(queries.parts_of_schema)}


async def _expected_parts(url: str) -> dict[str, Row]:
    """Those of a new schema, which no other connection ever sees."""
    async with migrate.transaction(url) as (connection, upgrade_to):
        await connection.execute("SAVEPOINT untouched")
        try:
            await connection.execute(queries.set_schema_aside)
        except asyncpg.InsufficientPrivilegeError:
            raise OceanError(
                "This role does not own both the database and its schema. Make it the database's "
                "owner, and run: ALTER SCHEMA public OWNER TO pg_database_owner;"
            ) from None
        await connection.execute(queries.set_migration_search_path)
        await upgrade_to("head")
        parts = await _parts(connection)
        await connection.execute("ROLLBACK TO untouched")
    return parts


def _differences(present: dict[str, Row], expected: dict[str, Row]) -> Iterator[tuple[str, Fault]]:
    # A foreign key can come back only after the key that it refers to.
    for name, part in sorted(expected.items(), key=lambda item: "FOREIGN KEY" in item[1]["making"]):
        if name not in present:
            yield part["subject"], Fault(f"The {name} is missing or off.", part["making"])
        elif part["undoing"] and present[name]["making"] != part["making"]:
            cure = f"{part['undoing']} {part['making']}"
            yield part["subject"], Fault(f"The {name} was changed.", cure)
    for name, part in present.items():
        if name not in expected and part["undoing"]:
            yield part["subject"], Fault(f"The {name} is not OceanDB's.", part["undoing"])
