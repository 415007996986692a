"""One real server for the tests that need one, and people who also reach its database directly."""

import pytest

from graph.database import Database
from resolvers.api import Api
from tests.command import command_on
from tests.people import add_person

LIMITS = {"limits_subscriptions": 5, "limits_sockets_per_user": 3}


@pytest.fixture(scope="session")
async def served(tmp_path_factory, new_database):
    """Its `url`, its `command`, and an `api` in this process. It has no worker."""
    url = await new_database()
    home = tmp_path_factory.mktemp("served")
    with (
        command_on(home, database_url=url, worker=False, **LIMITS) as command,
        command.serve(limits_subscription_backlog=1500) as server,
    ):
        server.command, server.database_url = command, url
        server.api = Api(await Database.connect(url))
        yield server
        await server.api.database.close()


@pytest.fixture
async def ada(served):
    return await add_person(served.api)


@pytest.fixture
async def bob(served):
    return await add_person(served.api)
