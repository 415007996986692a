"""Fixtures for real PostgreSQL: one temporary cluster, and databases cloned from a template."""

import itertools
import shutil

import asyncpg
import pytest

from graph import migrate
from oceandb.postgres.cluster import DATABASE, OWNER, SUPERUSER, Cluster
from oceandb.settings import Settings

FAST_AND_FRAGILE = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "128MB"}


async def as_superuser(cluster, *statements, database="postgres"):
    connection = await asyncpg.connect(cluster.url(database, SUPERUSER))
    try:
        for statement in statements:
            await connection.execute(statement)
    finally:
        await connection.close()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    settings = Settings()
    cluster = Cluster(
        tmp_path_factory.mktemp("pg"), settings.cache, settings.conda_channel, FAST_AND_FRAGILE
    )
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()
        shutil.rmtree(cluster.data, ignore_errors=True)


@pytest.fixture(scope="session")
async def new_database(cluster):
    """`await new_database()` gives the owner's URL of a fresh, migrated database."""
    await migrate.upgrade(cluster.url())
    numbers = itertools.count()

    async def create():
        name = f"test_{next(numbers)}"
        await as_superuser(
            cluster, f"CREATE DATABASE {name} TEMPLATE {DATABASE} OWNER {OWNER} STRATEGY FILE_COPY"
        )
        return cluster.url(name)

    return create
