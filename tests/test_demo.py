"""`oceandb demo`, through the real pipeline."""

import asyncio
import re

import httpx

STATE = """{
  viewer { workspaces { slug } }
  runs { totalCount }
  pages { nodes { title version } }
  memories(filter: {includeHidden: true}) {
    nodes { content belief claimCount supersededBy { content } workspace { slug } }
  }
  reviewQueue { contradictions { nodes { one { ...said } another { ...said } } } }
}
fragment said on Memory { content }"""


async def test_the_demo_shows_a_fact_a_correction_and_a_contradiction_once_and_can_be_removed(
    machine, served, ada, drain
):
    async def demo(*options):
        command = asyncio.create_task(asyncio.to_thread(machine, "demo", *options))
        while not (await asyncio.wait([command], timeout=0.1))[0]:
            await drain(ada, strict=False)  # There is no model to embed with.
        return command.result()

    async def stored():
        return (await served.api.execute(ada.token, STATE))["data"]

    machine.sign_in(served, ada)
    before = await stored()
    link = re.search(r"http://\S+/why#token=\S+", await demo())[0]
    state = await stored()

    memories = {memory["content"]: memory for memory in state["memories"]["nodes"]}
    assert {memory["workspace"]["slug"] for memory in memories.values()} == {"oceandb-demo"}
    assert [text for text, memory in memories.items() if memory["belief"] == "FACT"] == [
        "We use PostgreSQL for bookings."
    ]
    assert "50" in memories["Our PostgreSQL pool size is 20."]["supersededBy"]["content"]
    [sides] = state["reviewQueue"]["contradictions"]["nodes"]
    assert {side["content"] for side in sides.values()} == {
        "Our release day is Tuesday.",
        "Our release day is Thursday.",
    }
    assert httpx.get(link, trust_env=False).status_code == 200

    await demo()
    assert await stored() == state

    await demo("--remove")
    assert await stored() == before
