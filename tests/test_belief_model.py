"""Random histories give the same beliefs in the store as in a simple model of the rules."""

import copy
import random
import re
from collections import Counter
from contextlib import suppress

import pytest

from graph.errors import Conflict
from tests import belief
from tests.belief_model import ERASED, Model, Node, Refused
from tests.calls import MUTATIONS
from tests.pipeline.talk import AGAIN, listed, pages, talk

STEPS = 90
WORDS = "What was said."
CONTENTS = [f"We use {name}." for name in ("Redis", "Vite", "Jira", "Caddy")]
STATE = """query($ids: [ID!]!) {
  nodes(ids: $ids) {
    retracted stale staleBecause(first: 200) { id }
    ... on Memory { belief superseded claims(first: 200) { id status } }
  }
  memories(first: 200) { nodes { id } }
}"""


class History:
    """Each step picks its arguments, and gives the model's move with the request for it."""

    def __init__(self, seed, callers, drain):
        self.random = random.Random(seed)
        self.callers = callers
        self.model = Model()
        self.ids = {}
        self.claim_ids = {}
        self.drain = drain
        # For each turn, its words and its run.
        self.said = {}
        self.runs = {}

    def pick(self, wanted=lambda node: True):
        found = [n for n, node in self.model.nodes.items() if wanted(node)]
        return self.random.choice(found) if found else None

    async def both(self, move, by, document, **variables):
        """The model's result and the store's, unless both refuse alike."""
        before = copy.deepcopy(self.model)
        try:
            expected = move()
        except Refused as refusal:
            self.model = before
            assert await self.callers[by].code(document, **variables) == refusal.args[0]
            return None, None
        return expected, await self.callers[by].ask(document, **variables)

    async def write(self, by):
        sources = {self.pick() for _ in range(self.random.randrange(3))} - {None}
        n = self.model.add(Node(sources=sources))
        self.ids[n] = await self.callers[by].entry(WORDS)
        for source in sources:
            await self.callers[by].link(self.ids[n], "DERIVED_FROM", self.ids[source])

    async def remember(self, by, supersedes=None):
        content = self.random.choice(CONTENTS)
        entry = self.pick(lambda node: not node.content) if self.random.random() < 0.8 else None
        cited = [(self.ids[entry], self.said.get(entry, WORDS))] if entry else []
        n, stored = await self.both(
            lambda: self.model.remember(by, content, entry, supersedes),
            by,
            belief.REMEMBER % "id",
            input=belief.memory_input(content, *cited, supersedes=self.ids.get(supersedes)),
        )
        if n:
            assert self.ids.setdefault(n, stored["id"]) == stored["id"]

    async def say(self, by):
        content, turn = self.random.choice(CONTENTS), self.model.add(Node())
        self.runs[turn], [self.ids[turn]] = await talk(self.callers[by], content)
        self.said[turn] = content
        await self.drain(self.callers[by])
        n = self.model.extract(content, turn)
        if n is None:
            # Should its memory be revived, the turn would back it at its next reading.
            await self.compare()
            await self.erase("person", turn)
        elif n not in self.ids:
            stored = await listed(self.callers[by], "memories", "id", includeHidden=True)
            [self.ids[n]] = set(belief.ids(stored)).difference(self.ids.values())

    async def supersede(self, by):
        await self.remember(by, self.pick(lambda node: node.content))

    async def _judge(self, by, move, document):
        if n := self.pick(lambda node: node.content):
            place = self.random.randrange(len(self.claim_ids[n]))
            await self.both(lambda: move(by, n, place), by, document, id=self.claim_ids[n][place])

    async def verify(self, by):
        await self._judge(by, self.model.verify, belief.VERIFY)

    async def refute(self, by):
        await self._judge(by, self.model.refute, belief.REFUTE)

    async def retract(self, by):
        if n := self.pick():
            await self.both(lambda: self.model.retract(by, n), by, belief.RETRACT, id=self.ids[n])

    async def restore(self, by):
        if n := self.pick(lambda node: node.retracted_by or node.successor):
            await self.both(lambda: self.model.restore(by, n), by, belief.RESTORE, id=self.ids[n])

    async def erase(self, by, n=None):
        if n := n or self.pick():
            generated = len(await pages(self.callers[by], includeHidden=True))
            expected, erased = await self.both(
                lambda: self.model.erase(by, n), by, belief.ERASE, id=self.ids[n]
            )
            generated -= len(await pages(self.callers[by], includeHidden=True))
            assert erased == (expected and expected + generated)

    async def extract_again(self, by):
        """Whatever became of the memories that cited an entry, reading it again changes nothing."""
        if entries := sorted(self.model.extracted_from & self.model.nodes.keys()):
            n = self.random.choice(entries)
            with suppress(Conflict):
                content = self.random.choice(CONTENTS)
                await belief.promote(
                    self.callers["agent"], content, self.ids[n], self.said.get(n, WORDS)
                )
        for run in self.random.sample([*self.runs.values()], min(len(self.runs), 3)):
            await self.callers[by].ask(AGAIN, id=run)
        await self.drain(self.callers[by])
        await self.compare_pages()

    async def compare_pages(self):
        """Once the jobs are done, pages are fresh and cite only what is current and sound."""
        model = self.model
        sound = {self.ids[n] for n in model.nodes if model.is_current(n) and not model.causes(n)}
        for page in await pages(self.callers["person"]):
            cited = set(re.findall(r"m_\w+", page["content"]))
            assert cited
            assert cited <= sound
            assert not page["stale"]

    async def compare(self):
        model = self.model
        state = (await self.callers["person"].send(STATE, ids=[*self.ids.values()]))["data"]
        current = {n for n, node in model.nodes.items() if node.content and model.is_current(n)}
        assert set(belief.ids(state["memories"]["nodes"])) == {self.ids[n] for n in current}
        for n, stored in zip(self.ids, state["nodes"], strict=True):
            node = model.nodes.get(n)
            assert bool(stored) == bool(node)
            if not node:
                continue
            causes = model.causes(n)
            assert (stored["retracted"], stored["stale"]) == (bool(node.retracted_by), bool(causes))
            named = {self.ids[cause] for cause in causes - {ERASED}}
            shown = set(belief.ids(stored["staleBecause"]))
            # What came by way of an erased node stays, though no path shows it any more.
            assert shown >= named if ERASED in causes else shown == named
            if node.content:
                assert stored["belief"] == model.belief(n)
                assert stored["superseded"] == bool(node.successor)
                assert [c["status"] for c in stored["claims"]] == [*map(model.status, node.claims)]
                self.claim_ids[n] = belief.ids(stored["claims"])


WEIGHTS = {
    History.write: 4,
    History.say: 2,
    History.remember: 7,
    History.supersede: 2,
    History.verify: 2,
    History.refute: 3,
    History.retract: 4,
    History.restore: 4,
    History.erase: 2,
    History.extract_again: 1,
}


@pytest.mark.parametrize("seed", range(10))
async def test_the_store_agrees_with_the_model(person, agent, drain, seed):
    history = History(seed, {"person": person, "agent": agent}, drain)
    for step in history.random.choices([*WEIGHTS], [*WEIGHTS.values()], k=STEPS):
        await step(history, history.random.choice(["person", "agent"]))
        history.model.settle()
        await history.compare()


async def test_no_operation_gives_an_agents_token_a_fact(person, agent):
    """Every mutation of the schema, with every id at hand in every place that takes one."""
    said = "The office is in Lyon."
    verified = await belief.fact(person, said)
    entry, correction = await belief.inferred(agent, "The office is in Lille.", supersedes=verified)
    queue = await agent.ask("{ reviewQueue { corrections { nodes { link { id } } } } }")
    link = queue["corrections"]["nodes"][0]["link"]["id"]
    [claim] = await belief.claims(agent, correction)
    plain = {"Int": 1, "Float": 1.0, "Boolean": True, "DateTime": "2999-01-01T00:00:00Z"}

    outcomes = Counter()
    for call in MUTATIONS:
        slots = [path for path, kind in call.slots() if kind.name == "ID"]
        for target in (claim, correction, link, entry):
            defaults = {**plain, "JSON": {}, "String": "The office is in Lille.", "ID": target}
            choices = ({slot: given} for slot in slots for given in (correction, verified))
            for chosen in ({}, *choices):
                answer = await agent.send(call.document(1), **call.variables(defaults, chosen))
                outcomes["errors" in answer] += 1
        await person.ask(belief.RESTORE, id=correction)
        await person.ask(belief.RESTORE, id=entry)

    assert outcomes[False] > 30
    async with person.api.database.session(person.token) as db:
        facts = await db.fetch("SELECT memory_id FROM claims WHERE status = 'fact'")
    assert [row["memory_id"] for row in facts] == [verified]
    assert await belief.listed(person, "belief: [FACT]", allScopes=True) == {verified}
