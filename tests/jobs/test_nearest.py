"""Filters and neighbours never starve a search by meaning."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from graph.nodes import NodeKind
from tests.background import run_jobs
from tests.jobs.conftest import nearest, owner_of
from tests.jobs.endpoint import embedding_endpoint
from tests.people import add_person

DIMENSIONS = 6
EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
# Enough for the index to be used.
LARGE = 10_500
rng = np.random.default_rng(7)


def text_of(vector):
    return "at " + " ".join(map(str, vector))


def around(centre, count):
    vectors = rng.normal(size=(count, DIMENSIONS)) + centre * np.eye(DIMENSIONS)[0]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


async def fill(person, vectors):
    """Nodes `e_0` and on, a minute apart, every tenth archived. The API would take much longer."""
    viewer = await person.ask("{ viewer { workspaces { id } } }")
    person.vectors = vectors
    await person.api.database.run(
        """
        WITH given AS (
            SELECT 'e_' || place - 1 AS id, place - 1 AS n, vector
            FROM unnest($3::text[]) WITH ORDINALITY AS g (vector, place)
        ), nodes AS (
            INSERT INTO nodes
                (workspace_id, id, kind, state, title, author_id, created_at, occurred_at)
            SELECT $1, id, 'entry', CASE WHEN n % 10 = 0 THEN 'archived' ELSE 'live' END, '', $2,
                   now(), $4::timestamptz + n * interval '1 minute'
            FROM given
        ), passages AS (
            INSERT INTO passages SELECT $1, id, 0, '', '' FROM given
        )
        INSERT INTO embeddings SELECT $1, id, 0, 1, 'entry', n >= 2048, vector::halfvec FROM given
        """,
        viewer["workspaces"][0]["id"],
        person.user_id,
        [str(vector) for vector in vectors.tolist()],
        EPOCH,
    )
    return person


@pytest.fixture(scope="module")
async def people(new_database):
    """Two large workspaces that lie in opposite directions, and a small one."""
    with embedding_endpoint() as endpoint:
        async with owner_of(await new_database(), f"words-{DIMENSIONS}", endpoint.url) as owner:
            people = {
                "east": await fill(owner, around(3, LARGE)),
                "west": await fill(await add_person(owner.api), around(-3, LARGE)),
                "small": await fill(await add_person(owner.api), around(0, 50)),
            }
            await owner.database.run("SELECT index_embedding_model(1, $1)", DIMENSIONS)
            yield people


async def assert_exact(person, question, passes=lambda n: n % 10, **only):
    found = await nearest(person, text_of(question), **only)
    similarities = person.vectors @ question
    best = sorted((similarities[n] for n in range(len(similarities)) if passes(n)), reverse=True)
    numbers = [int(node_id.removeprefix("e_")) for node_id in found]
    assert all(map(passes, numbers))
    assert similarities[numbers] == pytest.approx(best[:10], abs=0.002)
    assert [near.similarity for near in found.values()] == pytest.approx(best[:10], abs=0.002)


@pytest.mark.parametrize("name", ["east", "west", "small"])
async def test_each_workspace_gets_a_full_right_list_wherever_its_neighbours_lie(people, name):
    for question in [*around(3, 2), *around(-3, 2), *around(0, 2)]:
        await assert_exact(people[name], question)


@pytest.mark.parametrize("latest", [15, 1_000, 6_000])
async def test_a_filter_of_any_width_gets_a_full_right_list(people, latest):
    first = LARGE - latest
    for question in [*around(3, 2), *around(-3, 2)]:
        await assert_exact(
            people["east"],
            question,
            lambda n: n >= first and n % 10,
            since=EPOCH + timedelta(minutes=first),
        )


async def test_nothing_is_found_as_of_a_time_before_it_was_written(people):
    [question] = around(3, 1)
    assert await nearest(people["east"], text_of(question), as_of=EPOCH) == {}
    await assert_exact(people["east"], question, as_of=datetime.now(UTC))


async def test_hidden_nodes_are_found_when_asked_for(people):
    await assert_exact(people["east"], around(3, 1)[0], lambda _: True, hidden=True)


async def test_a_rare_tag_or_kind_is_found_however_far_it_lies(people):
    east, [question] = people["east"], around(3, 1)
    tagged = await east.entry(text_of(-question), tags=["rare"], occurredAt="2000-01-01T00:00:00Z")
    insight = await east.ask('mutation { addInsight(input: {title: "Far", body: "Off."}) { id } }')
    await run_jobs(east.database)
    assert list(await nearest(east, text_of(question), tags=["rare"])) == [tagged]
    assert list(await nearest(east, text_of(question), kinds=[NodeKind.INSIGHT])) == [insight["id"]]
    async with east.database.admin() as db:
        await db.execute("DELETE FROM nodes WHERE id = ANY ($1)", [tagged, insight["id"]])
