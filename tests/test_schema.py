"""The exported schema."""

from pathlib import Path

from graphql import build_schema as parse_schema

from resolvers.schema import build_schema

EXPORTED = Path(__file__).parents[1] / "schema.graphql"


def test_the_exported_schema_is_current():
    assert EXPORTED.read_text("utf-8") == f"{build_schema()}\n", (
        "Run: uv run python -m resolvers.schema > schema.graphql"
    )


def test_everything_has_a_description():
    undescribed = []
    for name, named in parse_schema(str(build_schema())).type_map.items():
        if name.startswith("__"):
            continue
        parts = {name: named}
        for part_name, part in getattr(named, "fields", getattr(named, "values", {})).items():
            parts[f"{name}.{part_name}"] = part
            for argument_name, argument in getattr(part, "args", {}).items():
                parts[f"{name}.{part_name}({argument_name})"] = argument
        undescribed += [path for path, part in parts.items() if not part.description]
    assert undescribed == []
