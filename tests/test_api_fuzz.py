"""No input makes the server or a job fail.

FUZZ_SEED and FUZZ_ROUNDS choose another or a longer run.
"""

import asyncio
import string
import traceback
from random import Random

from graph.database import Database
from resolvers.api import Api
from tests import belief, sharing
from tests.background import run_jobs
from tests.calls import MUTATIONS, QUERIES
from tests.furnish import furnish, leave_work
from tests.fuzzing import ROUNDS, SEED, WORD, Fuzzer
from tests.people import add_person

CALLS = {call.name: call for call in QUERIES + MUTATIONS}
HANG_SECONDS = 60
RARE = ("acceptInvitation", "openSqlLogin", "acceptCorrection", "settleContradiction")


async def enter_furnished_workspace(api, fuzzer):
    """A person and their agent, whose ids become the ones that the fuzzer uses."""
    person, stranger = await add_person(api), await add_person(api)
    team = await furnish(person, WORD)
    await run_jobs(api.database, team)
    await leave_work(person, team, WORD)
    owner = await person.with_token(workspaceIds=[team])
    agent = await person.with_token(workspaceIds=[team], agent="planner")
    held = await api.database.run("SELECT id FROM tokens")
    fuzzer.spared = {person.user_id, *(token["id"] for token in held)}
    for call in QUERIES:
        fuzzer.notice((await owner.send(call.document(3))).get("data"))
    fuzzer.notice([await person.ask("{ viewer { workspaces { id } } }"), stranger.user_id])
    # Chance alone seldom finds a copy that is allowed.
    for chosen in ({"projectId": fuzzer.ids["j"][0]}, {"nodeIds": fuzzer.ids["m"][:1]}):
        fuzzer.accepted["copyPreview"].append({"input": {"to": await person.workspace(), **chosen}})
    return [person, owner, agent]


async def rare_calls(person, random):
    """Valid variables for calls whose target is used up by success, or that chance seldom finds."""
    host = await add_person(person.api)
    invited = await host.ask(sharing.INVITE, workspace=await host.workspace())
    yield "acceptInvitation", {"invitation": invited["secret"]}
    yield "openSqlLogin", {"password": "".join(random.choices(string.printable[:95], k=40))}
    agent = await person.with_token(agent="corrector")
    for name in ("acceptCorrection", "settleContradiction"):
        fact = await belief.fact(person, f"{WORD} {random.random()}")
        proposed = await belief.remember(agent, f"Not {WORD} {random.random()}", supersedes=fact)
        if name == "acceptCorrection":
            yield name, {"id": proposed}
        else:
            link = await person.link(proposed, "CONTRADICTS", fact)
            yield name, {"id": link, "keep": random.choice([fact, proposed, None])}


async def test_no_call_gives_internal_hangs_or_fails_a_job(new_database, caplog):
    database = await Database.connect(await new_database())
    random, faults, answered = Random(SEED), {}, 0
    fuzzer = Fuzzer(random)
    documents = {name: call.document(2) for name, call in CALLS.items()}
    callers = await enter_furnished_workspace(Api(database), fuzzer)

    async def accepts(call, variables, caller=None):
        caller = caller or random.choice(callers)
        caplog.clear()
        async with asyncio.timeout(HANG_SECONDS):
            response = await caller.send(documents[call.name], **variables)
        codes = {error["extensions"]["code"] for error in response.get("errors", ())}
        if codes & {"INTERNAL", "UNAVAILABLE"}:
            faults[call.name, caplog.text[-60:]] = f"{variables!a:.600}\n{caplog.text[-700:]}"
        elif not codes:
            fuzzer.accepted[call.name].append(variables)
            fuzzer.notice(response["data"])
            if preview := response["data"].get("copyPreview"):
                await accepts(CALLS["copy"], {**variables, "digest": preview["digest"]})
        return not codes

    for _ in range(ROUNDS):
        # Someone new, since the fuzzer may have taken away whatever the callers had.
        judge = await add_person(callers[0].api)
        async for name, valid in rare_calls(judge, random):
            varied = [fuzzer.variables(CALLS[name], valid) for _ in range(2)]
            for variables in (*varied, valid):
                await accepts(CALLS[name], variables, judge)
        for call in random.sample(list(CALLS.values()), len(CALLS)):
            answered += any([await accepts(call, fuzzer.variables(call)) for _ in range(3)])
        try:
            async with asyncio.timeout(HANG_SECONDS):
                await run_jobs(database)
        except Exception as error:
            faults["a job", repr(error)] = traceback.format_exc()[-1500:]
    await database.close()
    assert not faults, "\n\n".join(f"{name}: {seen}" for (name, _), seen in faults.items())
    assert answered > ROUNDS * len(CALLS) / 4, "Too few calls got past the checks."
    assert all(fuzzer.accepted[name] for name in RARE)


async def test_a_blank_question_gets_the_briefing(person):
    await person.ask('mutation { remember(input: {topic: "kiln", content: "It is hot"}) { id } }')
    briefing = await person.ask("{ context { text } }")
    assert "It is hot" in briefing["text"]
    assert await person.ask('{ context(query: " ") { text } }') == briefing
