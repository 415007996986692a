"""An agent's hook: `python -I -S hook.py brief|record AGENT DATA_FOLDER`.

The agent waits for it, so it runs as a script with none of the packages, and leaves the work to
`python -m oceandb.agents`. Whatever goes wrong, it prints nothing and exits with 0.
"""

# pathlib and contextlib would take as long to import as all the rest takes to run.
# ruff: noqa: PTH105, PTH109, PTH119, PTH123, SIM105

import fcntl
import os
import sys
import time

BRIEFING_SECONDS = 10
LOG_BYTES = 1_000_000
WORKER = [sys.executable, "-P", "-m", "oceandb.agents"]


def brief(agent: str, home: str, event: bytes) -> None:
    import json
    import select

    folder = json.loads(event).get("cwd") or os.getcwd()
    allowed = float(os.environ.get("OCEANDB_BRIEFING_SECONDS") or BRIEFING_SECONDS)
    deadline = time.monotonic() + allowed
    ours, theirs = os.pipe()
    # If it is late it is left to finish starting the server, which the next hook then finds ready.
    start(home, [*WORKER, "brief", agent, folder], theirs)
    os.close(theirs)
    briefing = b""
    while select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (more := os.read(ours, 65536)):
            if briefing.endswith(b"\n"):  # All of it, or nothing.
                os.write(1, briefing)
            return
        briefing += more


def literal(event: bytes, key: bytes) -> bytes:
    """The JSON of a member that is a string, or `null`. Importing json would double the time."""
    value = event.partition(b'"%s"' % key)[2].lstrip().removeprefix(b":").lstrip()
    end = value.replace(b"\\\\", b"__").replace(b'\\"', b"__").find(b'"', 1)
    return value[: end + 1] if value.startswith(b'"') and end > 0 else b"null"


def enqueue(agent: str, home: str, event: bytes) -> None:
    """One file for each transcript, so that the queue stays small while the server is away."""
    kept = {key: literal(event, key) for key in (b"transcript_path", b"cwd", b"hook_event_name")}
    name = os.path.basename(kept[b"transcript_path"]).strip(b'"')[-100:].hex()
    draft = f"{home}/agents/{agent}/queue/{os.getpid()}"
    with open(draft, "wb") as file:
        file.write(b"{%s}" % b",".join(b'"%s":%s' % member for member in kept.items()))
    os.replace(draft, f"{home}/agents/{agent}/queue/{name}.json")


def wake_recorder(home: str) -> None:
    """The recorder inherits the lock. One that is running looks at the queue before it ends."""
    lock = os.open(f"{home}/agents/recorder.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    # The pause keeps it from taking the processor while the agent still waits for this script.
    start(home, ["/bin/sh", "-c", 'sleep 0.2; exec "$@"', "sh", *WORKER, "record"], lock)


def open_log(home: str) -> int:
    log = os.open(f"{home}/hooks.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    if os.fstat(log).st_size > LOG_BYTES:
        os.ftruncate(log, 0)
    return log


def start(home: str, command: list[str], output: int) -> None:
    """The child holds none of the agent's pipes, or the agent would wait for it."""
    os.posix_spawn(
        command[0],
        command,
        {**os.environ, "OCEANDB_HOME": home},
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, output, 1),
            (os.POSIX_SPAWN_DUP2, open_log(home), 2),
        ],
        # Some builds of Python, such as conda-forge's, lack the option for a whole new session.
        setpgroup=0,
    )


def main(action: str, agent: str, home: str) -> None:
    try:
        event = sys.stdin.buffer.read()
        enqueue(agent, home, event)
        try:
            if action == "brief":
                brief(agent, home, event)
        finally:
            wake_recorder(home)
    except Exception as error:
        failure = f"{time.strftime('%F %T')} Could not {action}: {type(error).__name__}: {error}\n"
        os.write(open_log(home), failure.encode())


if __name__ == "__main__":
    try:
        main(*sys.argv[1:4])
    except Exception:
        pass
