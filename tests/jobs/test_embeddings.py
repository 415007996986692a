"""What gets embedded, by which model, and what happens when a model lets us down."""

import asyncio

import pytest

from graph.embeddings import embedder, models
from graph.embeddings.embedder import Embedder
from graph.embeddings.job import embed
from graph.jobs import JobKind
from graph.jobs.leases import JobOptions
from graph.memory import erasure
from graph.nodes import NodeKind
from graph.wiki import pages
from tests.background import run_jobs
from tests.jobs.conftest import complete, jobs_of, nearest, owner_of, until
from tests.jobs.endpoint import embedding_endpoint

ONE_TRY = JobOptions(tries=1)


def texts_sent(endpoint):
    return [text for request in endpoint.requests for text in request["input"]]


async def save_page(person, content, version=None):
    return await person.ask(
        "mutation($page: PageInput!) { savePage(input: $page) { id version } }",
        page={"title": "Garden", "content": content, "expectedVersion": version},
    )


async def test_the_default_model_finds_by_meaning_to_the_end_of_a_long_text(
    embedding_person, drain
):
    person = embedding_person
    filler = "The quarterly budget meeting covered invoices and travel costs. " * 60
    long, pet, _ = await person.entries(
        filler + "\n\n" + "Our telescope showed Saturn's rings and Jupiter's moons. " * 9,
        "My puppy chewed through another pair of shoes.",
        "数据库" * 330,
    )
    assert not await complete(person)
    await drain(person)
    assert await complete(person)
    assert list(await nearest(person, "What did the dog ruin?", 1, [NodeKind.ENTRY])) == [pet]
    [(found, neighbour)] = (await nearest(person, "astronomy", 1, [NodeKind.ENTRY])).items()
    assert found == long
    assert neighbour.ordinal >= 4


async def test_titles_and_speakers_are_embedded_and_tool_output_is_not(owner, endpoint):
    await save_page(owner, "Tomatoes need sun.")
    await owner.entry("total 48", entryType="tool_output")
    await owner.ask(
        'mutation { recordRun(input: {externalId: "1", agent: "chat", title: "Greetings", events: ['
        '{externalId: "a", role: USER, actor: "Speaker", content: "Hello."}]}) { id } }'
    )
    await run_jobs(owner.database)
    assert set(texts_sent(endpoint)) >= {
        "Garden: Tomatoes need sun.",
        "Speaker: Hello.",
        "Greetings",
    }
    assert not any("total 48" in text for text in texts_sent(endpoint))


async def test_an_edit_during_a_job_gets_the_vector_of_the_new_text(owner, endpoint):
    page = await save_page(owner, "tomatoes")
    endpoint.open.clear()
    working = asyncio.create_task(run_jobs(owner.database))
    await until(lambda: endpoint.requests)
    await save_page(owner, "cucumbers", page["version"])
    endpoint.open.set()
    await working
    found = await nearest(owner, "garden cucumbers")
    assert found[page["id"]].similarity == pytest.approx(1, abs=0.01)


async def test_a_backfill_shows_its_progress_and_lets_todays_write_go_first(owner, endpoint):
    await owner.entries(
        *({"content": f"old {n}", "occurredAt": f"{1700 + n}-01-01T00:00:00Z"} for n in range(300))
    )
    endpoint.open.clear()
    working = asyncio.create_task(run_jobs(owner.database))
    await until(lambda: endpoint.requests)
    await owner.entry("today")
    first, endpoint.open = endpoint.open, type(endpoint.open)()
    first.set()
    await until(lambda: len(endpoint.requests) == 2)

    async def progressed():
        return [job for job in await jobs_of(owner) if job["finished"]]

    [job] = await until(progressed)
    endpoint.open.set()
    assert (job["status"], job["finished"], job["remaining"]) == ("RUNNING", 128, 173)
    await working
    assert "old 299" in endpoint.requests[0]["input"]
    assert "today" in endpoint.requests[1]["input"]
    assert "old 0" in endpoint.requests[2]["input"]


async def test_a_refused_text_fails_alone_in_plain_sight_and_can_be_retried(owner, endpoint):
    endpoint.refuses = "poison"
    *good, bad = await owner.entries("one", "two", "three", "poison")
    await run_jobs(owner.database, strict=False, options=ONE_TRY)
    assert set(await nearest(owner, "one")) == set(good)
    [job] = await jobs_of(owner)
    assert (job["status"], job["remaining"]) == ("FAILED", 1)
    assert bad in job["key"]
    assert "HTTP 400" in job["error"]

    endpoint.refuses = None
    assert await owner.ask("mutation { retryJobs }") == 1
    await run_jobs(owner.database)
    assert bad in await nearest(owner, "poison")
    assert await complete(owner)


@pytest.mark.parametrize(("status", "tries_left"), [(429, 5), (401, 4), (400, 4)])
async def test_a_busy_endpoint_costs_no_try_and_a_broken_one_does(
    owner, endpoint, status, tries_left
):
    endpoint.status = status
    await owner.entries("one", "two")
    await run_jobs(owner.database, strict=False)
    [job] = await jobs_of(owner)
    assert (job["status"], job["triesLeft"], job["remaining"]) == ("PENDING", tries_left, 2)
    assert f"HTTP {status}" in job["error"]


async def test_with_no_model_to_be_had_writes_and_keywords_still_work(new_database, tmp_path):
    async with owner_of(await new_database(), str(tmp_path), None) as owner:
        entry = await owner.entry("walrus")
        await run_jobs(owner.database, strict=False)
        [job] = await jobs_of(owner)
        assert job["triesLeft"] == 5
        assert "tokenizer.json" in job["error"]
        assert await owner.search("walrus") == [entry]
        assert await nearest(owner, "walrus") is None
        assert not await complete(owner)


async def test_questions_do_not_wait_on_a_failed_model_and_it_comes_back(
    owner, endpoint, monkeypatch
):
    entry = await owner.entry("walrus")
    await run_jobs(owner.database)
    endpoint.status = 503
    assert await nearest(owner, "first") is None
    endpoint.open.clear()
    for _ in range(5):
        assert await nearest(owner, "later") is None
    assert "later" not in texts_sent(endpoint)

    endpoint.status = 200
    endpoint.open.set()
    monkeypatch.setattr(embedder, "_RECOVERY_SECONDS", 0)
    assert list(await until(lambda: nearest(owner, "walrus"))) == [entry]


@pytest.mark.parametrize("dimensions", [1536, 4096])
async def test_old_vectors_answer_until_a_new_model_has_embedded_everything(
    owner, endpoint, dimensions
):
    database, new_model = owner.database, f"words-{dimensions}"
    walrus, _ = await owner.entries("walrus", "penguin")
    await owner.entry("total 48", entryType="tool_output")
    await run_jobs(database)

    await models.choose(database, new_model, endpoint.url)
    await models.choose(database, None)  # A process with no setting follows the database.
    assert not await complete(owner)
    await models.tend(database)
    await models.tend(database)
    assert list(await nearest(owner, "walrus", most=1)) == [walrus]
    assert endpoint.requests[-1]["model"] == "words-64"

    seal = await owner.entry("seal")
    await run_jobs(database)
    assert list(await nearest(owner, "seal", most=1)) == [seal]
    await models.tend(database)
    await models.tend(database)
    assert list(await nearest(owner, "walrus", most=1)) == [walrus]
    assert endpoint.requests[-1]["model"] == new_model
    assert await complete(owner)
    stored = await database.run("SELECT vector_dims(embedding) FROM embeddings")
    assert [row[0] for row in stored] == [dimensions] * 3
    assert len(await database.run("SELECT FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")) == 1


async def test_an_endpoint_elsewhere_is_dropped_as_soon_as_the_user_leaves_it(owner, endpoint):
    await models.choose(owner.database, "hosted", "https://embeddings.invalid/v1")
    await models.tend(owner.database)
    await models.choose(owner.database, "words-32", endpoint.url)
    async with owner.database.session(owner.token) as db:
        assert [model.name for model in await models.in_use(db)] == ["words-32"]


async def test_a_key_goes_only_to_the_endpoint_it_was_set_for(owner, endpoint):
    await owner.entry("walrus")
    with embedding_endpoint() as second:
        owner.database.embedder = Embedder(second.url, "secret")
        await models.choose(owner.database, "words-32", second.url)
        await models.tend(owner.database)
        await run_jobs(owner.database)
    assert [request["authorization"] for request in second.requests] == ["Bearer secret"]
    assert [request["authorization"] for request in endpoint.requests] == [None]


async def test_a_model_that_changes_its_dimensions_is_refused_by_name(owner, endpoint):
    await owner.entry("walrus")
    await run_jobs(owner.database)
    endpoint.dimensions = 32
    await owner.entry("penguin")
    await run_jobs(owner.database, strict=False)
    [job] = await jobs_of(owner)
    assert "64 dimensions before, and now 32" in job["error"]
    assert await nearest(owner, "walrus") is None


RENAME = "mutation($id: ID!, $title: String!) { renamePage(id: $id, title: $title) { id } }"


@pytest.mark.parametrize("during_the_job", [False, True])
async def test_every_passage_of_a_renamed_page_is_embedded_under_the_new_title(
    owner, endpoint, during_the_job
):
    page = await save_page(owner, "tomatoes " * 100 + "\n\n" + "..... " * 200 + "beans")
    endpoint.open.clear()
    working = asyncio.create_task(run_jobs(owner.database))
    await until(lambda: endpoint.requests)
    if not during_the_job:
        endpoint.open.set()
        await working
    await owner.ask(RENAME, id=page["id"], title="Orchard")
    endpoint.open.set()
    await working
    await run_jobs(owner.database)
    found = await nearest(owner, "orchard beans")
    assert found[page["id"]].similarity == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("change", ["erase", "edit"])
async def test_a_change_that_commits_while_vectors_are_stored_fails_no_job(owner, change):
    await owner.entry("The first vector makes the index, which waits for every writer.")
    await run_jobs(owner.database)
    page, kept = await save_page(owner, "tomatoes"), await owner.entry("beans")
    waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1"
    async with owner.database.session(owner.token) as db, db.transaction():
        if change == "erase":
            await erasure.erase(db, page["id"])
        else:
            await pages.save(db, pages.PageDraft("Garden", "cucumbers", expected_version=1))
        working = asyncio.create_task(run_jobs(owner.database, handlers={JobKind.EMBED: embed}))
        await until(lambda: owner.database.run(waiting, "transactionid"))
    await working

    found = await nearest(owner, "garden cucumbers")
    assert kept in found
    if change == "erase":
        assert page["id"] not in found
    else:
        assert found[page["id"]].similarity == pytest.approx(1, abs=0.01)
