"""Writers refresh the planner's statistics after they commit."""

import asyncio

from graph import database
from tests import belief
from tests.serving.visitors import entries_locked


async def test_a_write_is_acknowledged_while_another_table_is_locked(
    person, database_url, monkeypatch
):
    monkeypatch.setattr(database, "_WRITING_BETWEEN_STATISTICS_SECONDS", 0)
    async with entries_locked(database_url):
        assert await asyncio.wait_for(belief.save_page(person, "Berths", "Two are free."), 10)
