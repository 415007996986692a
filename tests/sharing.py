"""Short ways to invite and to copy."""

INVITE = """mutation($workspace: ID!, $role: Role! = EDITOR, $note: String, $until: DateTime) {
  invite(workspaceId: $workspace, role: $role, note: $note, expiresAt: $until) {
    secret invitation { id expiresAt }
  }
}"""
_SHOWN = """digest nodes { id kind copyId } skipped claims quotes remarks links tags
  projects { name joins } withheld { id }"""
PREVIEW = f"query($input: CopyInput!) {{ copyPreview(input: $input) {{ {_SHOWN} }} }}"
COPY = f"""mutation($input: CopyInput!, $digest: String!) {{
  copy(input: $input, digest: $digest) {{ {_SHOWN} }}
}}"""


async def copy(person, **wanted):
    """The answer, with `ids` for the copy of each original."""
    preview = await person.ask(PREVIEW, input=wanted)
    done = await person.ask(COPY, input=wanted, digest=preview["digest"])
    return done | {"ids": {node["id"]: node["copyId"] for node in done["nodes"]}}
