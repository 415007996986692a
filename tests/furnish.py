"""Fills a shared workspace with one of everything."""

from tests import belief, sharing
from tests.pipeline.talk import SUBMIT, talk


async def furnish(person, word):
    """Every text holds `word`. Returns the workspace's id."""
    team = await person.workspace()
    owner = await person.with_token(workspaceIds=[team])

    async def write(field, **variables):
        declared = "".join(f"${name}: ID! " for name in variables)
        head = f"mutation({declared})" if variables else "mutation"
        return await owner.ask(f"{head} {{ {field.replace('WORD', word)} }}", **variables)

    project = (await write('createProject(name: "WORD") { id }'))["id"]
    source, derived = await owner.entries(
        *[{"content": f"{word} notes", "tags": [word], "projectId": project}] * 2
    )
    await owner.link(derived, "DERIVED_FROM", source, quote=word, note=word)
    await write('addInsight(input: {title: "WORD", body: "WORD"}) { id }')
    await write(
        'recordRuns(inputs: [{externalId: "WORD", agent: "WORD", repository: "/WORD", '
        'events: [{externalId: "WORD", role: USER, content: "WORD", actor: "WORD"}]}], '
        'bookmark: {source: "WORD", version: "WORD"}) { added }'
    )
    verified = await belief.fact(owner, f"{word} holds", (source, word))
    agent = await person.with_token(workspaceIds=[team], agent="planner")
    await belief.remember(agent, f"{word} changed", supersedes=verified)
    await owner.ask(belief.ERASE, id=await belief.remember(owner, f"{word} goes"))
    doubtful = await owner.entry(word)
    await owner.link(derived, "DERIVED_FROM", doubtful)
    await owner.ask(belief.RETRACT, id=doubtful)
    await belief.save_page(owner, f"{word} page", f"#{word} [[{word} note]]", projectIds=[project])
    vault = (await write('openVault(root: "/WORD", whole: true) { id }'))["id"]
    await write(
        'importNotes(vaultId: $v, notes: [{path: "WORD note.md", content: "WORD"}]) { outcome }',
        v=vault,
    )
    await belief.remember(owner, f"{word} recurs", topic=word)
    await belief.remember(owner, f"{word} returns", topic=word)
    await owner.ask(sharing.INVITE, workspace=team, note=word)
    await sharing.copy(person, to=team, nodeIds=[await person.entry(word)])
    return team


async def leave_work(person, team, word):
    """Puts something in each queue of the pipeline."""
    await belief.remember(person, word, (await person.entry(word, workspaceId=team), word))
    run, [turn] = await talk(person, word, workspaceId=team)
    quoted = [{"nodeId": turn, "quote": quote} for quote in (word, "unsaid")]
    memories = [{"content": word, "evidence": [evidence]} for evidence in quoted]
    await person.ask(SUBMIT, input={"runId": run, "summary": word, "memories": memories})
