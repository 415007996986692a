import re
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "provenance.md"


def aliased_ids(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from [(key, inner)] if isinstance(inner, str) else aliased_ids(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from aliased_ids(inner)


async def test_the_worked_example_does_what_the_manual_says(person):
    known, answers = {}, []
    for document in re.findall(r"```graphql\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        variables = {name: known[name] for name in re.findall(r"\$(\w+)", document)}
        answers.append(await person.ask(document, **variables))
        known |= dict(aliased_ids(answers[-1]))
    remembered, _, _, _, why, retraction, erased = answers

    assert remembered["belief"] == "UNVERIFIED"
    _, memory, turn = why["provenance"]["visits"]
    assert memory["node"]["belief"] == "INFERENCE"
    assert turn["via"] == {"quote": "we ship on Tuesdays", "quoteSpan": {"start": 12, "end": 31}}
    assert turn["node"]["run"] == {"externalId": "s-1", "agent": "coder"}
    because = {"stale": True, "staleBecause": [{"id": known["turn"]}]}
    assert retraction["affected"] == [
        {"title": "Releases", "belief": "REFUTED", **because},
        {"title": "Release process", **because},
    ]
    assert erased == 2
