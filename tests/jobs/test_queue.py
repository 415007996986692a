"""The promises of the queue, shown with small handlers of the tests' own."""

import asyncio
from datetime import UTC, datetime

import pytest

from graph import entries, insights, jobs
from graph.errors import Conflict, NotFound
from graph.jobs import Again, JobKind
from graph.jobs.leases import JobOptions
from graph.jobs.worker import Worker
from graph.queries import queries
from tests.background import run_jobs
from tests.jobs.conftest import until
from tests.people import add_person

KIND = JobKind.EXTRACT


async def home_of(person):
    return (await person.ask("{ viewer { workspaces { id } } }"))["workspaces"][0]["id"]


async def enqueue(person, *keys, workspace=None, kind=KIND, at=None, **timing):
    workspace = workspace or await home_of(person)
    async with person.api.database.session(person.token) as db:
        await db.write(lambda: jobs.enqueue(db, workspace, kind, dict.fromkeys(keys, at), **timing))


async def note_the_key(db, job):
    async def save():
        # An entry would queue an extraction, and so this handler again.
        await insights.add(db, insights.InsightDraft(job.key, "Output."))

    return save


async def outputs(person):
    found = await person.ask("{ insights { nodes { title } } }")
    return [insight["title"] for insight in reversed(found["nodes"])]


async def test_a_job_is_queued_only_if_its_cause_commits(person, drain):
    home = await home_of(person)

    async def refused():
        await jobs.enqueue(db, home, KIND, {"lost": None})
        raise Conflict("No.")

    async with person.api.database.session(person.token) as db:
        with pytest.raises(Conflict):
            await db.write(refused)
    await enqueue(person, "kept")
    await enqueue(person, "kept")
    await drain(person, handlers={KIND: note_the_key})
    assert await outputs(person) == ["kept"]


async def test_input_that_commits_late_blocks_nobody_and_is_not_skipped(person, drain):
    home = await home_of(person)
    async with person.api.database.session(person.token) as slow, slow.transaction():
        await jobs.enqueue(slow, home, KIND, {"run": None})
        async with asyncio.timeout(10):
            await enqueue(person, "run")
            await drain(person, handlers={KIND: note_the_key})
    await drain(person, handlers={KIND: note_the_key})
    assert await outputs(person) == ["run", "run"]


async def test_input_that_arrives_during_a_job_runs_it_again(person, drain):
    async def interrupted(db, job):
        if not await outputs(person):
            await enqueue(person, job.key)
            await run_jobs(db.database, job.workspace_id, handlers={KIND: note_the_key})
        return await note_the_key(db, job)

    await enqueue(person, "run")
    await drain(person, handlers={KIND: interrupted})
    assert await outputs(person) == ["run", "run"]


async def test_a_job_waits_for_quiet_but_not_past_its_delay(person, drain):
    handlers = {KIND: note_the_key}
    await enqueue(person, "busy", quiet=100, delay=1000)
    await enqueue(person, "busy", quiet=5000, delay=9000)
    await enqueue(person, "calm", quiet=100, delay=1000)
    await drain(person, handlers=handlers)
    assert await outputs(person) == []
    await drain(person, handlers=handlers, ahead=200)
    assert await outputs(person) == ["calm"]
    await drain(person, handlers=handlers, ahead=1100)
    assert await outputs(person) == ["calm", "busy"]


async def test_todays_job_overtakes_a_backfill_which_goes_newest_first(person, drain):
    for year in (2020, 2022, 2021):
        await enqueue(person, str(year), at=datetime(year, 1, 1, tzinfo=UTC))
    await enqueue(person, "today")
    await drain(person, handlers={KIND: note_the_key})
    assert await outputs(person) == ["today", "2022", "2021", "2020"]


async def test_a_job_is_an_agent_confined_to_its_workspace(person, drain):
    team = await person.workspace()
    await person.ask(
        'mutation($team: ID!) { addInsight(input: {title: "x", body: "x", workspaceId: $team}) '
        "{ id } }",
        team=team,
    )
    await drain(person)

    async def trespass(db, job):
        assert await db.fetchval("SELECT count(*) FROM insights") == 0
        with pytest.raises(NotFound):
            await db.write(lambda: entries.add(db, [entries.EntryDraft("x", workspace_id=team)]))
        return await note_the_key(db, job)

    await enqueue(person, "run")
    await drain(person, handlers={KIND: trespass})
    newest = await person.ask("{ insights(first: 1) { nodes { title agent author { id } } } }")
    assert newest["nodes"] == [
        {"title": "run", "agent": "oceandb", "author": {"id": person.user_id}}
    ]


async def test_a_job_with_more_to_do_runs_again(person, drain):
    async def in_rounds(db, job):
        write = await note_the_key(db, job)
        rounds = len(await outputs(person))

        async def save():
            await write()
            return Again() if rounds < 2 else None

        return save

    await enqueue(person, "long")
    await drain(person, handlers={KIND: in_rounds})
    assert await outputs(person) == ["long"] * 3


async def test_a_worker_that_lost_its_lease_writes_nothing(person, drain):
    async def overtaken(db, job):
        await db.database.run(
            "UPDATE jobs SET lease_until = now() WHERE workspace_id = $1", job.workspace_id
        )
        await db.database.run(queries.reap_lapsed_leases)
        await run_jobs(db.database, job.workspace_id, handlers={KIND: note_the_key})
        return await note_the_key(db, job)

    await enqueue(person, "run")
    await drain(person, handlers={KIND: overtaken}, strict=False)
    assert await outputs(person) == ["run"]


async def test_a_failing_job_leaves_no_output_and_stays_visible_to_members_only(
    person, other, drain
):
    async def broken(db, job):
        write = await note_the_key(db, job)

        async def save():
            await write()
            if job.key == "bad":
                raise KeyError("private detail")

        return save

    counts = "{ jobCounts { pending running failed } }"
    await enqueue(person, "bad", "good")
    assert await person.ask(counts) == {"pending": 2, "running": 0, "failed": 0}
    options = JobOptions(tries=3, backoff_seconds=0)
    await drain(person, handlers={KIND: broken}, strict=False, options=options)
    assert await outputs(person) == ["good"]
    assert await person.ask(counts) == {"pending": 0, "running": 0, "failed": 1}
    [job] = (await person.ask("{ jobs { nodes { key triesLeft error } } }"))["nodes"]
    assert (job["key"], job["triesLeft"]) == ("bad", 0)
    assert "KeyError" in job["error"]
    assert "private" not in job["error"]

    assert await other.ask("{ jobs { totalCount } }") == {"totalCount": 0}
    assert await other.ask("mutation { retryJobs }") == 0
    reader = await person.with_token(readOnly=True)
    assert await reader.code("mutation { retryJobs }") == "FORBIDDEN"
    assert await person.ask("mutation { retryJobs }") == 1
    await drain(person, handlers={KIND: note_the_key})
    assert await outputs(person) == ["good", "bad"]


async def test_an_expiry_is_not_pending_until_its_time(person):
    await enqueue(person, "later", kind=JobKind.EXPIRE, delay=1000)
    assert await person.ask("{ jobCounts { pending } }") == {"pending": 0}


async def test_workspaces_take_turns(owner):
    neighbour, order = await add_person(owner.api), []

    async def note_the_order(db, job):
        order.append(job.key)
        return await note_the_key(db, job)

    await enqueue(owner, *(f"huge {n}" for n in range(20)))
    await enqueue(neighbour, "small", at=datetime(2020, 1, 1, tzinfo=UTC))
    worker = Worker(owner.database, {KIND: note_the_order}, JobOptions())
    working = asyncio.create_task(worker.run())
    await until(lambda: "small" in order)
    working.cancel()
    await asyncio.wait([working])
    assert order.index("small") <= 1


async def test_a_job_that_freezes_while_writing_gives_up_its_locks_and_no_try(person, drain):
    lock = "SELECT pg_advisory_xact_lock(4242)"

    async def frozen(db, job):
        write = await note_the_key(db, job)

        async def save():
            await write()
            await db.execute(lock)
            await db.database.run(lock)  # Stands still until its own lock has gone.

        return save

    await enqueue(person, "run")
    await drain(
        person, handlers={KIND: frozen}, strict=False, options=JobOptions(lease_seconds=0.2)
    )
    assert await outputs(person) == []
    found = await person.ask("{ jobs { nodes { status triesLeft } } }")
    assert found["nodes"] == [{"status": "PENDING", "triesLeft": 5}]
