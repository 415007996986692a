"""The rules of belief, stated as simply as possible: whatever can be is worked out afresh."""

from dataclasses import dataclass, field

ERASED = "erased"
STRENGTHS = ("FACT", "INFERENCE", "UNVERIFIED", "REFUTED")


class Refused(Exception):
    """Its argument is the error's code."""


@dataclass
class Claim:
    evidence: int | None
    by: str
    verified: bool = False
    refuted_by: str | None = None


@dataclass
class Node:
    sources: set = field(default_factory=set)
    retracted_by: str | None = None
    lost_a_source: bool = False
    # The rest is for memories.
    content: str | None = None
    claims: list = field(default_factory=list)
    successor: int | None = None
    # Its last claim was refuted or erased, rather than falling with retracted evidence.
    disproved: bool = False


class Model:
    """Nodes are numbered in the order they were made. `by` is "person" or "agent"."""

    def __init__(self):
        self.nodes = {}
        self.made = 0
        self.extracted_from = set()
        self.erased_contents = set()

    def status(self, claim):
        if claim.verified:
            return "FACT"
        cited = self.nodes.get(claim.evidence)
        if claim.refuted_by or (cited and cited.retracted_by):
            return "REFUTED"
        return "INFERENCE" if cited else "UNVERIFIED"

    def belief(self, n):
        return min(map(self.status, self.nodes[n].claims), key=STRENGTHS.index, default=None)

    def is_current(self, n):
        node = self.nodes[n]
        return not node.retracted_by and not node.successor and self.belief(n) != "REFUTED"

    def causes(self, n):
        node = self.nodes[n]
        for claim in node.claims:
            stands = self.status(claim) in ("FACT", "INFERENCE")
            if stands and not (claim.evidence and self._troubles(claim.evidence)):
                return set()
        own = {ERASED} if node.lost_a_source else set()
        return own.union(*map(self._troubles, node.sources))

    def _troubles(self, n):
        node = self.nodes[n]
        at_fault = node.retracted_by or node.successor or node.disproved
        return self.causes(n) | ({n} if at_fault else set())

    def _rests_on(self, n, other):
        return n == other or any(self._rests_on(s, other) for s in self.nodes[n].sources)

    def settle(self):
        for n, node in self.nodes.items():
            node.disproved &= self.belief(n) == "REFUTED"

    def add(self, node):
        self.made += 1
        self.nodes[self.made] = node
        return self.made

    def _same(self, content, supersedes=None):
        same = sorted(
            (bool(node.successor), bool(node.retracted_by), self.belief(n) == "REFUTED", n)
            for n, node in self.nodes.items()
            if node.content == content
            and n != supersedes
            and (node.retracted_by or not node.successor)
        )
        return same[0][-1] if same else self.add(Node(content=content))

    def extract(self, content, turn):
        """The memory that the turn now backs, if any: none that was erased or refuted."""
        if content in self.erased_contents:
            return None
        n = self._same(content)
        if self.belief(n) == "REFUTED":
            return None
        self.nodes[n].claims.append(Claim(turn, "agent"))
        self.nodes[n].sources.add(turn)
        return n

    def remember(self, by, content, evidence, supersedes):
        if evidence and self.nodes[evidence].retracted_by:
            raise Refused("CONFLICT")
        n = self._same(content, supersedes)
        node = self.nodes[n]
        by_a_person = any(claim.refuted_by == "person" for claim in node.claims)
        barred = self.belief(n) == "REFUTED" and by == "agent" and (by_a_person or not evidence)
        known = any(c.evidence == evidence and (evidence or c.by == by) for c in node.claims)
        if not barred and not known:
            node.claims.append(Claim(evidence, by))
            if evidence and self._rests_on(evidence, n):
                raise Refused("CONFLICT")
            if evidence:
                node.sources.add(evidence)
                self.extracted_from.add(evidence)
        if supersedes and self.nodes[supersedes].successor != n:
            if self.nodes[supersedes].successor or not self.is_current(n):
                raise Refused("CONFLICT")
            if by == "person" or self.belief(supersedes) != "FACT":
                self.nodes[supersedes].successor = n
        return n

    def verify(self, by, n, place):
        if by == "agent":
            raise Refused("FORBIDDEN")
        claim = self.nodes[n].claims[place]
        claim.verified, claim.refuted_by = True, None

    def refute(self, by, n, place):
        claim = self.nodes[n].claims[place]
        if by == "agent" and claim.verified:
            raise Refused("FORBIDDEN")
        if claim.refuted_by not in (by, "person"):
            claim.verified, claim.refuted_by = False, by
            self.nodes[n].disproved = True

    def retract(self, by, n):
        node = self.nodes[n]
        if by == "agent" and node.retracted_by:
            return
        if by == "agent" and self.belief(n) == "FACT":
            raise Refused("FORBIDDEN")
        node.retracted_by = by

    def restore(self, by, n):
        node = self.nodes[n]
        successor = self.nodes.get(node.successor)
        has_fallen = node.successor and (
            not successor
            or successor.retracted_by
            or (not successor.successor and self.belief(node.successor) == "REFUTED")
        )
        if by == "agent" and (node.retracted_by or has_fallen) and node.retracted_by != by:
            raise Refused("FORBIDDEN")
        if node.retracted_by:
            node.retracted_by = None
        elif has_fallen:
            node.successor = None

    def erase(self, by, n):
        if by == "agent":
            raise Refused("FORBIDDEN")
        self.erased_contents.add(self.nodes[n].content)
        gone = {n} | {
            m for m, node in self.nodes.items() if {c.evidence for c in node.claims} == {n}
        }
        self.nodes = {m: node for m, node in self.nodes.items() if m not in gone}
        for node in self.nodes.values():
            node.lost_a_source |= bool(node.sources & gone)
            node.disproved |= any(claim.evidence == n for claim in node.claims)
            node.sources -= gone
            node.claims = [claim for claim in node.claims if claim.evidence != n]
        return len(gone)
