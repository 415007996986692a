"""The short commands, each from the start of its process to its end."""

import json
import re
import secrets

from bench.corners.rig import Rig

_READS = 3


def measure(rig: Rig) -> None:
    def command(words: str, *arguments: object, times: int = 1, **variables: str) -> str:
        return rig.time(
            f"Command: `{words}`",
            lambda: rig.run(*words.split(), *arguments, variables=variables),
            times,
        )

    name, question = secrets.token_hex(4), "What did we decide to use for the database migration?"
    for words in ("--help", "status", "doctor", "user list", "user show", "workspace list"):
        command(words, times=_READS)
    asked = command("query", '{ projects(slug: "p2") { nodes { id } } }', times=_READS)
    project = json.loads(asked)["data"]["projects"]["nodes"][0]["id"]
    recalled = command("recall", question, "--project", "all", "--kind", "memory", times=_READS)
    command("why", re.findall(r"m_[0-9a-f]{20}", recalled)[0], times=_READS)
    command("show", "Hub", times=_READS)
    command("remember", f"Kiln {name} fires at cone six.", "--project", "all")
    command("sql", "--", "-c", "SELECT count(*) FROM entries", times=_READS)

    command("user add", name)
    command("token create", "--name", name)
    tokens = json.loads(command("token list", "--json"))
    command("token revoke", next(token["id"] for token in tokens if token["name"] == name))
    command("workspace create", name)
    command("workspace rename", name, "Team")
    command("member add", name, name)
    command("member list", name)
    command("member remove", name, name)
    invitation, _ = (command("invitation create", name) for _ in range(2))
    command("invitation revoke", json.loads(command("invitation list", "--json"))[0]["id"])
    command("join", invitation, "--name", f"{name} 2", OCEANDB_URL=rig.home.server().url)
    command("user revoke", f"{name} 2")
    command("copy", "--to", name, "--project", project, "--yes")
    command("bind", rig.folder / "vault", "--workspace", name)
    command("unbind", rig.folder / "vault")
    # It waits for a worker, so it has a new store of its own.
    apart = {"OCEANDB_HOME": str(rig.folder / name), "OCEANDB_WORKER": "true"}
    try:
        command("demo", **apart)
    finally:
        rig.run("stop", variables=apart)
