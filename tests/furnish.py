"""Fills a shared workspace with one of everything."""

from graph import staleness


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
    async with person.api.database.session(owner.token) as db, db.transaction():
        await staleness.spread(db, team, [staleness.Mark(derived, source, "edited")])
    return team
