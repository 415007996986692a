"""The two measurements: against the peers, and against ten times the data."""

import asyncio
import itertools
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import uvloop

from bench import servers, timing
from bench.graph import bare_sql, inputs, postgraphile, store, workloads
from bench.graph.inputs import Inputs, Variables
from bench.graph.workloads import Question, Workload
from bench.loading import Member
from bench.timing import Timing
from graph.database import Database
from resolvers.api import Api

CONNECTIONS = (1, 8)
# Takes the number of connections and of seconds.
Contestant = Callable[[int, float], Timing]
# A worker would take the cores to embed all that was loaded.
_oceandb = partial(servers.oceandb, worker="false")


@dataclass(frozen=True, slots=True)
class Effort:
    nodes: int
    repeats: int
    seconds: float
    # Node compiles hot code as it runs, and a database connection maps buffers as it meets them.
    warm_up_seconds: float
    # How many requests of each workload are compared, replayed as SQL, and timed at both sizes.
    checked: int
    textbook_pairs: int


FULL = Effort(100_000, 3, 0.5, 3, 300, 15)
QUICK = Effort(10_000, 1, 0.2, 1, 20, 3)


def against_peers(effort: Effort) -> dict[str, Any]:
    with ExitStack() as stack:
        loaded = stack.enter_context(store.opened(effort.nodes))
        data = stack.enter_context(store.scratch_copy(loaded))
        member = data.members["large"]
        drawn = asyncio.run(inputs.draw(data.url, member))
        running = {
            "oceandb": stack.enter_context(_oceandb(data.url)),
            "postgraphile": stack.enter_context(postgraphile.serve(data.url)),
            "stock": stack.enter_context(_oceandb(data.url, planned=False)),
        }
        loop = stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop))
        api = Api(loop.run(Database.connect(data.url)))
        stack.callback(lambda: loop.run(api.database.close()))

        for workload in workloads.READS + workloads.WRITES:
            count = effort.checked if workload in workloads.READS else 1
            _require_agreement(workload, running, member, getattr(drawn, workload.inputs)[:count])

        def measured(workload: Workload) -> dict[str, Any]:
            print(f"Timing: {workload.name}", file=sys.stderr)
            reads, variables = workload in workloads.READS, getattr(drawn, workload.inputs)
            contestants = {
                name: _over_http(server, member, _question(workload, name), variables)
                for name, server in running.items()
            }
            if reads:
                checked = variables[: effort.checked]
                contestants["sql"] = _replayed(loop, api, member, workload.ours, checked)
            for name in ("postgraphile", "oceandb"):
                contestants[name](max(CONNECTIONS), effort.warm_up_seconds if reads else 0.5)
            timings = {n: _interleaved(contestants, n, effort) for n in CONNECTIONS}
            return {"number": workload.number, "name": workload.name, "timings": timings}

        reads = [measured(workload) for workload in workloads.READS]
        unseen = _unseen_documents(running, member, drawn, effort)
        textbook = _textbook(data.url, running["oceandb"], member, drawn, effort)
        two_hop_nodes = _two_hop_nodes(running["oceandb"], member, drawn, effort)
        writes = [measured(workload) for workload in workloads.WRITES]
        return {
            "nodes": effort.nodes,
            "reads": reads,
            "writes": writes,
            "unseen": unseen,
            "textbook": textbook,
            "two_hop_nodes": two_hop_nodes,
            "megabytes": {name: server.resident_megabytes() for name, server in running.items()},
        }


def against_more_data(effort: Effort) -> dict[str, Any]:
    """Latency at one connection: at both sizes, and of the small workspace alone and in company."""
    # These ratios are small, so a slow moment must fall on both sides: more turns, and shorter.
    effort = replace(effort, repeats=effort.repeats * 5, seconds=effort.seconds / 5)
    searches = [
        replace(workloads.SEARCH, name="Search, a common word", inputs="common_words"),
        replace(workloads.SEARCH, name="Search, a rare word", inputs="rare_words"),
    ]
    cases = {
        "usual": (effort.nodes, "large"),
        "tenfold": (effort.nodes * 10, "large"),
        "alone": (store.SMALL_WORKSPACE, "small"),
        "beside": (effort.nodes * 10, "small"),
    }
    with ExitStack() as stack:
        stores = {n: stack.enter_context(store.opened(n)) for n in {n for n, _ in cases.values()}}
        running = {n: stack.enter_context(_oceandb(data.url)) for n, data in stores.items()}
        asking = {}
        for case, (nodes, workspace) in cases.items():
            member = stores[nodes].members[workspace]
            asking[case] = (
                running[nodes],
                member,
                asyncio.run(inputs.draw(stores[nodes].url, member)),
            )
        reads = []
        for workload in sorted([*workloads.READS, *searches], key=lambda each: each.number):
            print(f"Timing: {workload.name}", file=sys.stderr)
            contestants = {}
            for case, (server, member, drawn) in asking.items():
                variables = getattr(drawn, workload.inputs)[: effort.checked]
                # Once through, so that what is timed is in memory at every size.
                _answers(server, member, workload.ours, variables)
                contestants[case] = _over_http(server, member, workload.ours, variables)
            timings = _interleaved(contestants, 1, effort)
            reads.append({"number": workload.number, "name": workload.name, "timings": timings})
        return {"nodes": effort.nodes, "reads": reads}


def _question(workload: Workload, server_name: str) -> Question:
    return workload.postgraphile if server_name == "postgraphile" else workload.ours


def _answers(
    server: servers.Server, member: Member, question: Question, variables: Variables
) -> list[Any]:
    with timing.Connection(server.url) as connection:
        requests = (timing.request(member.token, question.document, each) for each in variables)
        return [question.essence(connection.ask(request)) for request in requests]


def _require_agreement(
    workload: Workload, running: Mapping[str, servers.Server], member: Member, variables: Variables
) -> None:
    answers = {
        name: _answers(server, member, _question(workload, name), variables)
        for name, server in running.items()
    }
    if not any(answers["oceandb"]):
        raise RuntimeError(f"{workload.name}: every answer is empty.")
    for name, theirs in answers.items():
        for asked, ours, other in zip(variables, answers["oceandb"], theirs, strict=True):
            if ours != other:
                raise RuntimeError(f"{workload.name}, {asked}:\n{ours}\nbut {name} says\n{other}")


def _over_http(
    server: servers.Server, member: Member, question: Question, variables: Variables
) -> Contestant:
    requests = [timing.request(member.token, question.document, each) for each in variables]
    return partial(timing.drive, server.url, itertools.cycle(requests))


def _replayed(
    loop: asyncio.Runner, api: Api, member: Member, question: Question, variables: Variables
) -> Contestant:
    record = partial(bare_sql.record, api, member.token, question.document)
    requests = itertools.cycle([loop.run(record(each)) for each in variables])
    return lambda *load: loop.run(bare_sql.replay(api.database, member.token, requests, *load))


def _interleaved(
    contestants: Mapping[str, Contestant], connections: int, effort: Effort
) -> dict[str, dict[str, float]]:
    """They take turns, so that a slow moment of the machine is shared. The first turn warms up."""
    repeats = defaultdict(list)
    for contestant in contestants.values():
        contestant(connections, effort.seconds / 3)
    for _ in range(effort.repeats):
        for name, contestant in contestants.items():
            repeats[name].append(contestant(connections, effort.seconds))
    return {name: asdict(Timing.median(timings)) for name, timings in repeats.items()}


def _unseen_documents(
    running: Mapping[str, servers.Server], member: Member, drawn: Inputs, effort: Effort
) -> dict[str, Any]:
    """Each request has an operation name of its own, so no cache knows it."""

    def renamed(workload: Workload) -> Iterator[bytes]:
        for number, variables in enumerate(itertools.cycle(getattr(drawn, workload.inputs))):
            document = workload.ours.document.replace("query", f"query Q{number}", 1)
            yield timing.request(member.token, document, variables)

    return {
        workload.name: _interleaved(
            {
                name: partial(timing.drive, running[name].url, renamed(workload))
                for name in ("oceandb", "stock")
            },
            1,
            effort,
        )
        for workload in (workloads.ONE_NODE, workloads.TWO_HOPS)
    }


def _textbook(
    url: str, server: servers.Server, member: Member, drawn: Inputs, effort: Effort
) -> dict[str, float]:
    pairs = drawn.far_apart[: effort.textbook_pairs]
    found = asyncio.run(bare_sql.textbook_paths(url, member.token, member.workspace_id, pairs))
    ours = _answers(server, member, workloads.PATH.ours, pairs)
    for pair, (hops, _), (*_, visits) in zip(pairs, found, ours, strict=True):
        if hops not in (None, visits - 1):
            raise RuntimeError(f"{pair} are {hops} hops apart, not {visits - 1}.")
    return {
        "pairs": len(pairs),
        "stopped": sum(hops is None for hops, _ in found),
        "median_ms": statistics.median(seconds for _, seconds in found) * 1000,
    }


def _two_hop_nodes(server: servers.Server, member: Member, drawn: Inputs, effort: Effort) -> float:
    answers = _answers(server, member, workloads.TWO_HOPS.ours, drawn.well_linked[: effort.checked])
    return statistics.fmean(1 + sum(1 + len(link[-1]) for link in links) for _, links in answers)
