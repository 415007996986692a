"""Seeded files to import: a vault, Claude Code transcripts and an MCP memory file."""

import json
import random
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.text import VOCABULARY, prose, words

LINES_OF_A_TURN = 8
_STATEMENTS = (
    "We decided to use {name} for the {thing}.",
    "Use {name} instead of {other} for the {thing}.",
    "Always run {name} before the {thing}.",
    "Never let {name} touch the {thing}.",
    "I prefer {name} for the {thing}.",
)


def note_name(number: int) -> str:
    return f"Note {number}" if number % 10 else "index"


def write_vault(root: Path, notes: int) -> None:
    """Folders of ten notes. Each has eight links, some to no note, and one to `Hub`."""
    rng = random.Random(1)
    for number in range(notes):
        targets = [note_name(rng.randrange(notes + notes // 50)) for _ in range(8)]
        body = "\n\n".join(f"{prose(rng, 12)} [[{target}]]" for target in [*targets, "Hub"])
        path = root / f"Folder {number // 10}" / f"{note_name(number)}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\ntags: [t{number % 5}]\naliases: [N{number}]\n---\n{body}\n")
    (root / "Hub.md").write_text("Every note links here.\n")


def statement(rng: random.Random) -> str:
    """Something that extraction keeps. Common subjects recur, and so do contradictions."""
    name, other = (word.capitalize() for word in rng.sample(VOCABULARY[300:800], 2))
    thing = " ".join(rng.choice(VOCABULARY[40:200]) for _ in range(2))
    return rng.choice(_STATEMENTS).format(name=name, other=other, thing=thing)


def transcript_lines(rng: random.Random, long_outputs: float = 0.005) -> Iterator[str]:
    """Endless turns of a prompt, three tool calls and a reply. Half the prompts state something,
    and the share `long_outputs` of the outputs is 200 kB each."""
    session, parent = str(uuid.UUID(int=rng.getrandbits(128))), None
    common = {"sessionId": session, "cwd": f"/src/p{rng.randrange(20)}"}

    def line(kind: str, content: object, **fields: object) -> str:
        nonlocal parent
        own = str(uuid.UUID(int=rng.getrandbits(128)))
        record, parent = {"type": kind, "parentUuid": parent, "uuid": own}, own
        return json.dumps(common | record | fields | {"message": {"content": content}}) + "\n"

    while True:
        yield line("user", statement(rng) if rng.random() < 0.5 else prose(rng, 20))
        for _ in range(3):
            call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"c": prose(rng, 8)}}
            yield line("assistant", [call])
            output = prose(rng, 100)
            output *= 200_000 // len(output) if rng.random() < long_outputs else 1
            result = {"type": "tool_result", "tool_use_id": "t", "content": output}
            yield line("user", [result], toolUseResult=output)
        yield line("assistant", [{"type": "text", "text": prose(rng, 40)}])


def write_transcripts(folder: Path, count: int) -> None:
    rng = random.Random(2)
    folder.mkdir()
    for number in range(count):
        lines = islice(transcript_lines(rng), 2 * LINES_OF_A_TURN)
        (folder / f"{number}.jsonl").write_text("".join(lines))


def write_memory_file(path: Path, entities: int) -> None:
    """Each entity has two observations and one relation."""
    rng = random.Random(3)
    with path.open("w") as file:
        for number in range(entities):
            name, other = f"Entity {number}", f"Entity {rng.randrange(entities)}"
            facts = [" ".join(words(rng, 10)) for _ in range(2)]
            entity = {"type": "entity", "name": name, "entityType": "thing", "observations": facts}
            relation = {"type": "relation", "from": name, "to": other, "relationType": "uses"}
            print(json.dumps(entity), json.dumps(relation), sep="\n", file=file)
