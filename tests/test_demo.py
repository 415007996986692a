"""`oceandb demo`, run for real."""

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


def test_the_demo_shows_a_fact_a_correction_and_a_contradiction_once_and_can_be_removed(command):
    before = command.query(STATE)
    link = re.search(r"http://\S+/why#token=\S+", command("demo").stdout)[0]
    state = command.query(STATE)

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

    command("demo")
    assert command.query(STATE) == state

    command("demo", "--remove")
    assert command.query(STATE) == before
