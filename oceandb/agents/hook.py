"""An agent's hook: `python -I -S hook.py brief|record AGENT DATA_FOLDER`.

The agent waits for it, so it runs as a script with none of the packages, and leaves the work to
`python -m oceandb.agents`. Whatever goes wrong, it prints nothing and exits with 0.
"""

# pathlib and contextlib would take as long to import as the rest does to run.
# ruff: noqa: PTH105, PTH109, PTH119, PTH123, SIM105

import fcntl
import json
import os
import select
import sys
import time

BRIEFING_SECONDS = 10
LOG_BYTES = 1_000_000


def brief(agent: str, home: str, folder: str) -> None:
    allowed = float(os.environ.get("OCEANDB_BRIEFING_SECONDS") or BRIEFING_SECONDS)
    deadline = time.monotonic() + allowed
    ours, theirs = os.pipe()
    # If it is late it is left to finish starting the server, which the next hook then finds ready.
    start(home, ["brief", agent, folder], theirs)
    os.close(theirs)
    briefing = b""
    while select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (more := os.read(ours, 65536)):
            json.loads(briefing)  # All of it, or nothing.
            os.write(1, briefing)
            return
        briefing += more


def enqueue(agent: str, home: str, event: dict[str, object]) -> None:
    """One file for each transcript, so that the queue stays small while the server is away."""
    kept = {key: event.get(key) for key in ("transcript_path", "cwd", "hook_event_name")}
    name = os.path.basename(str(kept["transcript_path"] or ""))[-200:]
    draft = f"{home}/agents/{agent}/queue/{os.getpid()}"
    with open(draft, "w") as file:
        json.dump(kept, file)
    os.replace(draft, f"{home}/agents/{agent}/queue/_{name}.json")


def wake_recorder(home: str) -> None:
    """The recorder inherits the lock. One that is running looks at the queue before it ends."""
    lock = os.open(f"{home}/agents/recorder.lock", os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    start(home, ["record"], lock)


def start(home: str, arguments: list[str], output: int) -> None:
    """The child holds none of the agent's pipes, or the agent would wait for it."""
    log = os.open(f"{home}/hooks.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    if os.fstat(log).st_size > LOG_BYTES:
        os.ftruncate(log, 0)
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-m", "oceandb.agents", *arguments],
        {**os.environ, "OCEANDB_HOME": home},
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, output, 1),
            (os.POSIX_SPAWN_DUP2, log, 2),
        ],
        setsid=True,
    )


def main(action: str, agent: str, home: str) -> None:
    event = json.loads(sys.stdin.buffer.read())
    enqueue(agent, home, event)
    try:
        if action == "brief":
            brief(agent, home, event.get("cwd") or os.getcwd())
    finally:
        wake_recorder(home)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:4])
    except Exception:
        pass
