"""Work on a whole store: starting it, filling it, its jobs, and taking it out again."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from bench.corners import inputs
from bench.corners.rig import PROGRAM, Cost, Rig
from oceandb.client import connect

_JOBS = """{
  embed: jobs(kinds: [EMBED], first: 1) { nodes { status } }
  extract: jobs(kinds: [EXTRACT], first: 1) { nodes { status } }
  consolidate: jobs(kinds: [EXTRACT, CONSOLIDATE], first: 1) { nodes { status } }
  jobCounts { failed }
}"""
_DONE = {
    "extract": "Jobs: every run is summarised",
    "consolidate": "Jobs: every memory is consolidated",
    "embed": "Jobs: every passage is embedded",
}


def load(rig: Rig) -> None:
    rig.time("Start: the first", lambda: rig.run("status"))
    vault, transcripts = rig.folder / "vault", rig.folder / "transcripts"
    inputs.write_vault(vault, 2_000 * rig.scale)
    rig.stream("Import: a vault of 2,000× notes", "import", vault)
    rig.stream("Import: the same, unchanged", "import", vault)
    (vault / "Folder 1").rename(vault / "Renamed")
    rig.stream("Import: the same, with a folder renamed", "import", vault)

    inputs.write_transcripts(transcripts, 500 * rig.scale)
    rig.stream("Import: 500× transcripts", "import", transcripts)
    rig.stream("Import: the same transcripts, unchanged", "import", transcripts)

    graph = rig.folder / "memory.jsonl"
    inputs.write_memory_file(graph, 200 * rig.scale)
    rig.stream("Import: an MCP memory file of 200× entities", "import", graph)
    rig.stream("Import: the same file, unchanged", "import", graph)


def long_transcript(rig: Rig) -> None:
    """In a store of its own, which it would otherwise dwarf."""
    with tempfile.TemporaryDirectory(dir=rig.folder) as folder:
        apart, path = Rig(Path(folder), rig.scale), Path(folder, "long.jsonl")
        lines = inputs.transcript_lines(random.Random(4), long_outputs=0.02)
        with path.open("w") as file:
            while file.tell() < 50_000_000 * rig.scale:
                file.writelines(islice(lines, inputs.LINES_OF_A_TURN))
        try:
            apart.stream("Import: one transcript of 50× MB", "import", path)
            with path.open("a") as file:
                file.writelines(islice(lines, inputs.LINES_OF_A_TURN))
            apart.stream("Import: the same, grown by a turn", "import", path)
        finally:
            apart.home.stop()
    rig.costs |= apart.costs


def jobs(rig: Rig) -> None:
    """One worker does all that the imports queued. Each kind is timed from its start."""
    with (
        connect(rig.settings) as client,
        subprocess.Popen([PROGRAM, "worker"], env=rig.environment, stdout=sys.stderr) as worker,
    ):
        started, ended = time.perf_counter(), dict[str, float]()
        try:
            # Consolidation queues more to embed, so a kind that had ended may begin again.
            while len(ended) < len(_DONE):
                time.sleep(0.5)
                left, now = client.execute(_JOBS), time.perf_counter() - started
                if left["jobCounts"]["failed"] or worker.poll() is not None:
                    raise RuntimeError("A job or the worker failed.")
                ended = {kind: ended.get(kind, now) for kind in _DONE if not left[kind]["nodes"]}
        finally:
            worker.terminate()
    for kind, name in _DONE.items():
        rig.note(name, Cost(ended[kind]))


def keeping(rig: Rig) -> None:
    exported, backup, restored = (rig.folder / name for name in ("out", "backup.zip", "restored"))
    elsewhere = {"OCEANDB_HOME": str(restored)}
    try:
        rig.stream("Export: the workspace", "export", exported)
        rig.stream("Backup: the store", "backup", backup)
        rig.stream("Restore: the store", "restore", backup, variables=elsewhere)
    finally:
        rig.run("stop", variables=elsewhere)
        for folder in (exported, restored):
            shutil.rmtree(folder, ignore_errors=True)
    rig.time("Stop", lambda: rig.run("stop"))
    rig.time("Start: a later one", lambda: rig.run("status"))
