"""The examples of docs/recipes.md."""

import json
import re
from pathlib import Path

RECIPES = Path(__file__).parents[1] / "docs" / "recipes.md"


async def test_every_recipe_runs_and_finds_something(person):
    documents = re.findall(r"```graphql\n(.*?)```", RECIPES.read_text("utf-8"), re.DOTALL)
    assert len(documents) > 10
    ids = {}
    for document in documents:
        variables = {name: ids[name] for name in re.findall(r"\$(\w+)", document)}
        response = await person.send(document, **variables)
        assert "errors" not in response, (document, response)
        assert not re.search(r'\[\]|null|""', json.dumps(response)), (document, response)
        ids |= {name: value["id"] for name, value in response["data"].items() if "id" in value}
