"""Every query and mutation of the GraphQL API, over HTTP."""

import random
import re
import secrets
from collections.abc import Sequence
from itertools import batched, count
from typing import Any

from graphql import build_client_schema, get_introspection_query

from bench.corners import inputs
from bench.corners.rig import Rig
from bench.text import prose
from oceandb.client import Client, connect

_READS = 7
_ROUNDS = 3
_BATCH = 1_000
_SAID = "Releases ship on Tuesdays."
_PAGE = "totalCount pageInfo { hasNextPage } nodes"
_NODE = "{ id title stale author { name } }"
_WALK = "{ truncated visits { depth node { id title } } links { id rel } }"
_HITS = "hits { score snippet node { id title } }"
_MEMORY = """{ id content belief claimCount strongestClaim { quote } similar { id }
    contradicts { id } claims { quote evidence { title } } sourceRuns { title }
    history { after } }"""


class Api:
    """Calls one root field at a time, and keeps count of those that were never timed."""

    def __init__(self, rig: Rig, client: Client) -> None:
        self.rig, self.client, self.scale = rig, client, rig.scale
        self.rng = random.Random(5)
        # A store that was kept has the names of earlier runs.
        self.fresh = (f"{secrets.token_hex(3)}{number}" for number in count())
        schema = build_client_schema(client.execute(get_introspection_query()))
        assert schema.query_type and schema.mutation_type
        self._mutations = schema.mutation_type.fields
        self._fields = schema.query_type.fields | self._mutations
        self.untimed = set(self._fields)

    def call(self, call: str, client: Client | None = None, **arguments: object) -> Any:
        """`call` is a field's name, followed by any selection."""
        field, _, selection = call.partition(" ")
        given = {name.rstrip("_"): value for name, value in arguments.items()}
        declared = ", ".join(f"${name}: {self._fields[field].args[name].type}" for name in given)
        passed = ", ".join(f"{name}: ${name}" for name in given)
        kind = "mutation" if field in self._mutations else "query"
        document = f"{kind} ({declared}) {{ {field}({passed}) {selection} }}".replace("()", "")
        return (client or self.client).execute(document, given)[field]

    def time(self, call: str, remark: str = "", client: Client | None = None, **given: Any) -> Any:
        """A query is repeated. A mutation, which changes what it acts on, runs once a round."""
        field = call.partition(" ")[0]
        self.untimed.discard(field)
        name = re.sub(", $", "", f"GraphQL: `{field}`, {remark}")
        times = 1 if field in self._mutations else _READS
        return self.rig.time(name, lambda: self.call(call, client, **given), times)

    def entries(self, number: int, **fields: object) -> list[str]:
        drafts = [{"content": _SAID, **fields}] * number
        added = (self.call("addEntries { id }", inputs=batch) for batch in batched(drafts, _BATCH))
        return [entry["id"] for batch in added for entry in batch]

    def project(self, slug: str) -> str:
        """The oldest, since a copy has the same slug."""
        return str(self.call("projects { nodes { id } }", slug=slug)["nodes"][0]["id"])

    def page(self, slug: str) -> str:
        return str(self.call("page { id }", slug=slug)["id"])


def measure(rig: Rig) -> None:
    with connect(rig.settings) as client:
        api = Api(rig, client)
        _lists(api)
        _finding(api)
        for _ in range(_ROUNDS):
            for part in (_log, _pages, _vaults, _runs, _claims, _belief, _team):
                part(api)
    if api.untimed:
        raise RuntimeError(f"Not timed: {', '.join(sorted(api.untimed))}")


def _lists(api: Api) -> None:
    api.time("viewer { user { name } workspaces { name members { role } } tokens { id } }")
    api.time(f"projects {{ {_PAGE} {{ id name }} }}")
    project = api.project("p1")
    api.time(f"tags {{ {_PAGE} {{ id name }} }}")
    for field in ("entries", "pages", "insights", "runs", "runsToSummarize", "memories"):
        api.time(f"{field} {{ {_PAGE} {_NODE} }}", "with the total")
    listed = f"{{ nodes {_NODE} }}"
    api.time(f"entries {listed}", "of a project", filter={"projectId": project})
    api.time(f"entries {listed}", "pinned", pinned=True)
    api.time(f"pages {listed}", "with a tag", filter={"tags": ["t1"]})
    api.time(f"pages {listed}", "with two tags that none shares", filter={"tags": ["t1", "t2"]})
    api.time(f"memories {{ nodes {_MEMORY} }}", "with claims and similar ones")
    api.time(f"memories {listed}", "as of a time before any", asOf="2020-01-01T00:00:00Z")
    api.time(
        "runs { nodes { runSummary { summary } events { nodes { content } } } }", "with events"
    )
    queue = f"""reviewQueue {{ stale {{ {_PAGE} {_NODE} }} unverified {{ {_PAGE} {_NODE} }}
        contradictions {{ {_PAGE} {{ one {_NODE} }} }}
        corrections {{ {_PAGE} {{ fact {_NODE} }} }} }}"""
    api.time(queue)
    api.time("jobCounts { pending }")
    api.time(f"jobs {{ {_PAGE} {{ key remaining }} }}")
    api.time("droppedCandidates")
    api.time("retryJobs")


def _finding(api: Api) -> None:
    hub, near, far = (api.page(name) for name in ("Hub", "Note 21", "Note 1999"))
    ids = [page["id"] for page in api.call("pages { nodes { id } }", first=200)["nodes"]]
    api.time(f"page {{ content wikilinks {{ page {_NODE} }} }}", slug="Note 21")
    api.time(f"nodes {_NODE}", "200", ids=ids)
    links = f"node {{ links {{ totalCount edges {{ link {{ id }} node {_NODE} }} }} }}"
    [edge, *_] = api.time(links, "a hub with 2,000× links and their total", id=hub)["links"][
        "edges"
    ]
    api.time("link { rel source { title } }", id=edge["link"]["id"])
    api.time(f"traverse {_WALK}", "200 nodes", from_=near, depth=3)
    api.time(f"traverse {_WALK}", "500× nodes", from_=near, depth=6, limit=500 * api.scale)
    api.time(f"path {_WALK}", from_=near, to=far)
    for remark, words in {
        "common words": "the test",
        "a phrase": '"of the file"',
        "a word and not another": "server -the",
    }.items():
        api.time(f"search {{ {_HITS} }}", remark, query=words)
    project = api.project("p1")
    question = "What did we decide to use for the database migration?"
    api.call("recall { complete }", query=question)  # Loads the model.
    recall = f"recall {{ {_HITS} }}"
    api.time(recall, query=question)
    api.time(recall, "naming a day", query=f"{question} Today.")
    api.time(recall, "in a project", query=question, filter={"projectId": project})
    api.time(recall, "with a tag", query=question, filter={"tags": ["t1"]})
    api.time(recall, "memories", query=question, kinds=["MEMORY"])
    api.time(recall, "as of a time before any", query=question, asOf="2020-01-01T00:00:00Z")
    api.time("context { text }", "for a question", query=question)
    api.time("context { text }", "a briefing", filter={"projectId": project})


def _log(api: Api) -> None:
    project = api.time("createProject { id }", name=next(api.fresh))["id"]
    api.time("updateProject { id }", id=project, color="red")
    entry = api.time("addEntry { id }", input={"content": _SAID, "tags": ["one"]})["id"]
    text = prose(api.rng, 20)
    long = " ".join(prose(api.rng, 20) for _ in range(3_000 * api.scale))[: 400_000 * api.scale]
    api.time("addEntry { id }", "400× kB", input={"content": long})
    drafts = [{"content": text, "tags": ["one", "two"]}] * (100 * api.scale)
    ids = [each["id"] for each in api.time("addEntries { id }", "100×", inputs=drafts)]
    api.time("pinEntry { id }", id=entry)
    api.time("moveEntry { id }", id=entry, projectId=project)
    api.time("tag { id }", id=entry, add=["three"], remove=["one"])
    api.time("archiveEntry { id }", id=entry)
    insight = api.time("addInsight { id }", input={"title": "A risk", "body": text})["id"]
    api.time("archiveInsight { id }", id=insight)

    links = [{"sourceId": each, "rel": "RELATES", "targetId": entry} for each in ids]
    api.time("addLinks { id }", "100×", inputs=links)
    proposal = {"sourceId": ids[0], "rel": "PART_OF", "targetId": entry, "proposed": True}
    link = api.time("addLink { id }", input=proposal)["id"]
    api.time("acceptLink { id }", id=link)
    api.time("retireLink { id }", id=link)

    names = [next(api.fresh), next(api.fresh)]
    tagged = [api.entries(500 * api.scale, tags=[name])[0] for name in names]
    old, new = (api.call("node { ... on Entry { tags { id } } }", id=each) for each in tagged)
    api.time("updateTag { id }", id=old["tags"][0]["id"], name=next(api.fresh))
    api.time(
        "mergeTags { id }", "500× entries", from_=old["tags"][0]["id"], into=new["tags"][0]["id"]
    )


def _pages(api: Api) -> None:
    save = "savePage { id }"
    short = api.time(save, input={"title": next(api.fresh), "content": "See [[Hub]]."})["id"]
    notes = (inputs.note_name(number) for number in range(1, 2_000 * api.scale, 2))
    content = "\n\n".join(f"{prose(api.rng, 8)} [[{note}]]" for note in notes)
    draft = {"title": next(api.fresh), "content": content}
    long = api.time(save, "100× kB with 1,000× links", input=draft)["id"]
    edit = draft | {"id": long, "content": f"{content}\n\nOne more line.", "expectedVersion": 1}
    api.time(save, "a line added to it", input=edit)
    whole = "... on Page { content wikilinks { page { id } } revisions { nodes { version } } }"
    api.time(f"node {{ {whole} }}", "that page with its links", id=long)
    api.time("publishPage { id }", id=long)
    api.time("review { id }", id=long)
    project = api.call("createProject { id }", name=next(api.fresh))["id"]
    api.time("setPageProjects { id }", id=long, projectIds=[project])
    api.time("renamePage { id }", "that page", id=long, title=next(api.fresh))
    api.time("mergePages { id }", "that page", from_=long, into=short)
    api.time("archivePage { id }", "that page", id=short)
    hub = api.page("Hub")
    api.time("renamePage { id }", "the hub", id=hub, title="Centre")
    api.call("renamePage { id }", id=hub, title="Hub")
    api.time("retract { affectedCount }", "a dry run on the hub", id=hub, reason="?", dryRun=True)


def _vaults(api: Api) -> None:
    [largest, *_] = api.time("vaults { id }")
    api.time("vaultNotes { path hash }", "one page of them", vaultId=largest["id"])
    name = next(api.fresh)
    vault = api.time("openVault { id }", root=f"/vaults/{name}")["id"]
    paths = [f"{name}/{number}.md" for number in range(20 * api.scale)]
    notes = [{"path": path, "content": f"{prose(api.rng, 100)} [[{name}/0]]"} for path in paths]
    api.time("importNotes { outcome }", "20×", vaultId=vault, notes=notes)
    api.time("linkNotes", vaultId=vault)
    api.time("archiveNotes { outcome }", "20×", vaultId=vault, paths=paths)


def _runs(api: Api) -> None:
    def run_of(name: str, numbers: range) -> dict[str, Any]:
        events = [
            {"externalId": str(n), "role": "USER", "content": f"{_SAID} {n}"} for n in numbers
        ]
        return {"externalId": name, "agent": "bench", "events": events}

    name, length = next(api.fresh), 2_000 * api.scale
    for start in range(0, length, _BATCH):
        api.call("recordRun { id }", input=run_of(name, range(start, start + _BATCH)))
    added = run_of(name, range(length, length + 1))
    run = api.time("recordRun { id }", "a turn added to 2,000×", input=added)["id"]
    events = f"node {{ ... on Run {{ events {{ {_PAGE} {{ id content }} }} }} }}"
    [event, *_] = api.time(events, "that run's events", id=run)["events"]["nodes"]
    memory = {"content": _SAID, "evidence": [{"nodeId": event["id"], "quote": _SAID}]}
    summary = {"runId": run, "summary": "Releases.", "memories": [memory]}
    api.time("submitRunSummary { queued }", "of that run", input=summary)
    api.time("extractAgain { id }", "that run", runId=run)
    api.time("retract { affectedCount }", "that run", id=run, reason="Wrong.")
    api.time("restore { id }", "that run", id=run)
    api.time("erase", "that run", id=run)
    runs = [run_of(next(api.fresh), range(10)) for _ in range(10 * api.scale)]
    bookmark = {"source": name, "version": "1"}
    api.time("recordRuns { added }", "10× runs", inputs=runs, bookmark=bookmark)
    api.time("bookmarks { version }", sources=[name])
    api.time("openProject { id }", repository=f"/src/{name}")
    api.time("repositoryProjects { id }", repository=f"/src/{name}")
    home = api.call("viewer { personalWorkspace { id } }")["personalWorkspace"]["id"]
    api.time("erased", workspaceId=home, slugs=[name])


def _claims(api: Api) -> None:
    def citing(entries: Sequence[str]) -> dict[str, Any]:
        evidence = [{"nodeId": entry, "quote": _SAID} for entry in entries]
        return {"topic": "Releases", "content": content, "evidence": evidence}

    content, remember = f"Release {next(api.fresh)} ships.", "remember { id }"
    last, *sources = api.entries(1 + 500 * api.scale)
    api.time(remember, "with 100× quotes", input=citing(sources[: 100 * api.scale]))
    for batch in batched(sources[100 * api.scale :], _BATCH):
        api.call(remember, input=citing(batch))
    memory = api.time(remember, "one more claim after 500×", input=citing([last]))["id"]
    api.time(f"node {{ ... on Memory {_MEMORY} }}", "that memory", id=memory)
    api.time(f"node {{ provenance {_WALK} }}", "its provenance", id=memory)
    api.time(f"recall {{ {_HITS} }}", "that memory", query=content)
    one, other = api.call("node { ... on Memory { claims(first: 2) { id } } }", id=memory)["claims"]
    api.time("claim { quote memory { belief } }", id=one["id"])
    api.time("refuteClaim { id }", "one of those", id=other["id"], reason="Wrong.")
    api.time("verifyClaim { id }", "one of those", id=one["id"])
    api.time("retract { affectedCount }", "one of its sources", id=last, reason="Wrong.")

    token = api.time("createToken { secret token { id } }", input={"agent": "bench"})
    with Client(api.client.url, token["secret"]) as agent:
        wording = {"topic": "Releases", "content": f"{content} Not now.", "supersedes": memory}
        correction = api.call(remember, agent, input=wording)["id"]
    api.time("revokeToken { id }", id=token["token"]["id"])
    api.time("acceptCorrection { id }", "of that memory", id=correction)
    rival = api.time(remember, input={"topic": "Releases", "content": f"No {content}"})["id"]
    opposed = {"sourceId": rival, "rel": "CONTRADICTS", "targetId": correction}
    link = api.call("addLink { id }", input=opposed)["id"]
    api.time("settleContradiction { id }", id=link, keep=correction)
    api.time("erase", "that memory", id=memory)


def _belief(api: Api) -> None:
    for shape, parent in {"star": lambda _: 0, "chain": lambda n: n - 1}.items():
        ids = api.entries(1 + 1_000 * api.scale)
        links = [
            {"sourceId": ids[n], "rel": "DERIVED_FROM", "targetId": ids[parent(n)]}
            for n in range(1, len(ids))
        ]
        *earlier, last = batched(links, _BATCH)
        for batch in earlier:
            api.call("addLinks { id }", inputs=batch)
        remark = f"a {shape} of 1,000× dependents"
        api.time("addLinks { id }", f"the last 1,000 of {remark}", inputs=last)
        retraction = api.time("retract { affectedCount }", remark, id=ids[0], reason="Wrong.")
        if retraction["affectedCount"] != len(links):
            raise RuntimeError(f"{retraction['affectedCount']} of {len(links)} became stale.")
        api.time(f"reviewQueue {{ stale {{ {_PAGE} {_NODE} }} }}", f"with that {shape} stale")
        api.time("restore { id }", remark, id=ids[0])
        api.time("erase", remark, id=ids[0])


def _team(api: Api) -> None:
    team, other = (api.time("createWorkspace { id }", name=next(api.fresh))["id"] for _ in "12")
    api.time("renameWorkspace { id }", workspaceId=team, name=next(api.fresh))
    invite = "invite { secret invitation { id } }"
    first, second, third = (api.time(invite, workspaceId=w) for w in (team, other, team))
    api.time(f"invitations {{ {_PAGE} {{ status }} }}")
    api.time("revokeInvitation { id }", id=third["invitation"]["id"])
    joined = api.client.join(first["secret"], next(api.fresh))
    with Client(api.client.url, joined["token"]) as newcomer:
        api.time("acceptInvitation { id }", "", newcomer, invitation=second["secret"])
        api.time("openSqlLogin { name }", "", newcomer, password=secrets.token_hex(16))
    member = {"workspaceId": team, "userId": joined["user"]["id"]}
    api.time("setMember { id }", **member, role="VIEWER")
    api.time("removeMember", **member)

    project = api.project("p1")
    for remark, whole in (("a project's memories", False), ("a project with its 25× runs", True)):
        chosen = {"to": other if whole else team, "projectId": project, "wholeRuns": whole}
        digest = api.time("copyPreview { digest }", remark, input=chosen)["digest"]
        api.time("copy { claims }", remark, input=chosen, digest=digest)
